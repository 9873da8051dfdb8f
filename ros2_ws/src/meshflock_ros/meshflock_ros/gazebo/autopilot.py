"""What each quadrotor is doing: following its setpoints, landing, or falling."""

import numpy as np

from meshflock.core.arrays import Floats, Ints
from meshflock.core.guidance import Guidance, Reference, along_route
from meshflock.core.motion import lengths
from meshflock.sim.plant import Craft
from meshflock_ros.gazebo.airframe import Airframe
from meshflock_ros.gazebo.control import Controller, Motion

# At full scale.
_LANDING_M_S = 1.5
_TOUCHDOWN_S = 1.0
_BLOW_M_S = 1.5
_BLOW_RAD_S = 3.0
_ASTRAY_M = 2.0

_CATCHING_UP = 1.02
"""Of a vehicle's speed, the most that its controller asks for."""
_GOLDEN_ANGLE = 2.39996


class Autopilot:
    def __init__(self, craft: Craft, airframe: Airframe) -> None:
        count, route_m_s = len(craft.ids), craft.journey.speed_m_s * craft.on_route
        self._craft, self._airframe = craft, airframe
        self._guidance, self._setpoints = Guidance(craft.starts, craft.speeds_m_s), craft.starts.copy()
        self._controller = Controller(airframe, _CATCHING_UP * (craft.speeds_m_s + route_m_s))
        self._astray_m = _ASTRAY_M * airframe.scale
        self._following, self._powered = np.ones(count, np.bool_), np.ones(count, np.bool_)
        self._stopped_for_s = np.zeros(count)
        self._struck: list[int] = []
        self.strayed = np.zeros(count, np.bool_)
        """Those that something kept from their path, and that have landed or are landing for that reason."""

    def command(self, t: float, rows: Ints, setpoints: Floats) -> None:
        new = (setpoints != self._setpoints[rows]).any(axis=1)
        self._setpoints[rows] = setpoints
        self._guidance.command(t, rows[new], setpoints[new])

    def land(self, rows: Ints) -> None:
        self._following[rows] = False

    def destroy(self, rows: Ints) -> None:
        self._struck += rows[self._powered[rows]].tolist()
        self._following[rows] = self._powered[rows] = False

    def accelerations(self, t: float, motion: Motion) -> tuple[Floats, Floats]:
        """Linear and angular, for the step that begins at this time."""
        reference = self._reference(t)
        self.strayed |= self._following & (lengths(reference.positions - motion.positions) > self._astray_m)
        self._following &= ~self.strayed
        if (landing := (self._powered & ~self._following).nonzero()[0]).size:
            self._descend(landing, motion, reference)
        linear, angular = self._controller.accelerations(motion, reference, self._powered)
        while self._struck:
            # The blow sends a wreck tumbling aside, so that it does not drop on the UAV straight below.
            row, step_s, time_scale = self._struck.pop(), self._airframe.step_s, self._airframe.time_scale
            east, north = np.cos(row * _GOLDEN_ANGLE), np.sin(row * _GOLDEN_ANGLE)
            linear[row] += np.array([east, north, 0]) * _BLOW_M_S * time_scale / step_s
            angular[row] += np.array([-north, east, 0]) * _BLOW_RAD_S / time_scale / step_s
        return linear, angular

    def _reference(self, t: float) -> Reference:
        own, journey = self._guidance.at(t), self._craft.journey
        if not journey.moves:
            return own
        route, on_route = along_route(journey.times_s, journey.offsets, t), self._craft.on_route[:, None]
        return Reference(*(its + on_route * shared for its, shared in zip(own, route, strict=True)))

    def _descend(self, rows: Ints, motion: Motion, reference: Reference) -> None:
        """The ground may be at any height, so the rotors stop once the vehicle has ceased to sink."""
        time_scale = self._airframe.time_scale
        sink_m_s = np.minimum(_LANDING_M_S * time_scale, self._craft.speeds_m_s[rows])
        reference.positions[rows] = motion.positions[rows]
        reference.velocities[rows] = reference.accelerations[rows] = 0.0
        reference.velocities[rows, 2] = -sink_m_s
        stopped = lengths(motion.velocities[rows]) < sink_m_s / 10
        self._stopped_for_s[rows] = (self._stopped_for_s[rows] + self._airframe.step_s) * stopped
        self._powered[rows] = self._stopped_for_s[rows] < _TOUCHDOWN_S * time_scale
