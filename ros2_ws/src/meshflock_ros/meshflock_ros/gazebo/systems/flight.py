"""The system plug-in that flies the quadrotors by forces and torques, in lock step with the caller."""

import time
from typing import Any

import numpy as np
from gz.math7 import Vector3d
from gz.sim8 import EntityComponentManager, Link, UpdateInfo

from meshflock.scenario.journey import Journey
from meshflock.sim.plant import Craft
from meshflock_ros.gazebo.airframe import Airframe
from meshflock_ros.gazebo.autopilot import Autopilot
from meshflock_ros.gazebo.control import Motion
from meshflock_ros.gazebo.systems.session import find_links, read_poses, read_setup, session
from meshflock_ros.gazebo.wire import Kind

_PAUSE_S = 0.05


class Flight:
    def configure(self, _entity: int, element: Any, _ecm: EntityComponentManager, _events: object) -> None:
        setup = read_setup(element)
        journey = Journey(np.array(setup["route_times_s"]), np.array(setup["route_offsets"]), setup["route_speed_m_s"])
        starts, airframe = np.array(setup["starts"]), Airframe(setup["scale"])
        craft = Craft(setup["names"], starts, np.array(setup["speeds_m_s"]), np.array(setup["on_route"]), journey)
        self._names, self._step_s, self._autopilot = setup["names"], airframe.step_s, Autopilot(craft, airframe)
        self._motion = Motion(starts, 0 * starts, np.tile([1.0, 0, 0, 0], (len(starts), 1)), 0 * starts)
        self._links: list[Link] = []
        self._steps, self._t, self._owes_answer = 0, 0.0, False
        self._session = session()
        self._session.handlers |= {
            Kind.ADVANCE: self._advance,
            Kind.COMMAND: lambda rows, setpoints: self._autopilot.command(
                self._t, np.frombuffer(rows, np.int64), np.frombuffer(setpoints).reshape(-1, 3)
            ),
            Kind.LAND: lambda rows: self._autopilot.land(np.frombuffer(rows, np.int64)),
            Kind.DESTROY: lambda rows: self._autopilot.destroy(np.frombuffer(rows, np.int64)),
        }

    def pre_update(self, info: UpdateInfo, ecm: EntityComponentManager) -> None:
        if info.paused:
            self._session.send(Kind.PAUSED)
            time.sleep(_PAUSE_S)
            return
        if not self._links:
            self._links = find_links(ecm, self._names)
            body = self._links[0].world_inertial(ecm).mass_matrix()
            self._mass_kg, self._inertia_kg_m2 = body.mass(), body.ixx()  # Yaw, with more inertia, is slower.
        self._motion = self._motion.followed_by(*read_poses(ecm, self._links), self._step_s)
        now = self._steps * self._step_s
        self._wait(now)
        linear, angular = self._autopilot.accelerations(now, self._motion)
        forces, torques = (linear * self._mass_kg).tolist(), (angular * self._inertia_kg_m2).tolist()
        for link, force, torque in zip(self._links, forces, torques, strict=True):
            link.add_world_wrench(ecm, Vector3d(*force), Vector3d(*torque))
        self._steps += 1

    def _wait(self, now: float) -> None:
        """Hold the physics until the caller asks for a time beyond this step."""
        while self._t < now + self._step_s - 1e-9:
            if self._owes_answer:
                self._owes_answer = False
                self._session.positions = positions = self._motion.positions + (self._t - now) * self._motion.velocities
                self._session.send(Kind.ANSWER, positions.tobytes(), self._autopilot.strayed.tobytes())
            self._session.serve()

    def _advance(self, t: bytes) -> None:
        self._t, self._owes_answer = float(t), True


get_system = Flight
