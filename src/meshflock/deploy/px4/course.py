"""One vehicle's reference, on a clock that waits for the vehicle.

A reference that ran ahead, of a steep descent or of a simulator that is short of CPU, would pull the vehicle off its
leg. This way it is only late, which the separation allows for.
"""

import math

import numpy as np

from meshflock.core.arrays import Floats
from meshflock.core.guidance import ACCELERATION_M_S2, Guidance, Reference
from meshflock.core.motion import lengths
from meshflock.deploy.px4.parameters import Limits

UNCARRIED = Reference(*np.zeros((3, 3)))
"""The route's motion, for a vehicle that is on none."""

_ONLY_ROW = np.zeros(1, np.int64)
# The clock slows once the vehicle is this far behind, and stops at twice as far.
_SLACK_M = 0.75
# The rest of the autopilot's speed is for its corrections.
_USABLE = 0.9
# Less than the briefest smoothing, so that no leg is skipped.
_CATCH_UP_S = 0.2
_STILL = 1e-6


class Course:
    target: Floats
    _position: Floats
    _velocity: Floats
    _pace: float
    _guidance: Guidance

    def __init__(self, t: float, start: Floats, speed_m_s: float, limits: Limits) -> None:
        self._t = self._clock = t
        self._speeds, self._limits = np.array([speed_m_s]), limits
        self._rest_at(start)

    @property
    def arrived(self) -> bool:
        """Whether the reference is at rest at the target."""
        return bool(lengths(self._position - self.target) + lengths(self._velocity) < _STILL)

    def fly_to(self, target: Floats) -> None:
        if (target != self.target).any():
            self.target = target
            self._guidance.command(self._t, _ONLY_ROW, target[None])

    def halt(self, carried: Reference) -> None:
        """Brake along the present leg. What `carried` added is from now part of the course."""
        velocity = self._velocity + carried.velocities
        self._rest_at(self._position + carried.positions + velocity * lengths(velocity) / (2 * ACCELERATION_M_S2))

    def follow(self, t: float, position: Floats, carried: Reference) -> Reference:
        """The reference for a vehicle at this position, with the route's motion added. Each field is one vector."""
        if (speed := float(lengths(self._velocity))) > _STILL:
            behind_m = float((self._position + carried.positions - position) @ self._velocity) / speed
            self._clock += (t - self._t) * self._pace * min(max(2 - behind_m / _SLACK_M, 0.0), 1.0)
        else:
            self._clock = min(t, self._clock + _CATCH_UP_S)
        self._t = t
        self._position, self._velocity, acceleration = (rows[0] for rows in self._guidance.at(self._clock))
        east, north, up = self._velocity
        level_m_s, up_m_s, down_m_s, _ = self._limits
        self._pace = _USABLE / max(_USABLE, math.hypot(east, north) / level_m_s, up / up_m_s, -up / down_m_s)
        own = self._position, self._velocity * self._pace, acceleration * (self._pace == 1)
        return Reference(*map(np.add, own, carried))

    def _rest_at(self, position: Floats) -> None:
        self.target = self._position = position
        self._velocity, self._pace, self._clock = np.zeros(3), 1.0, self._t
        self._guidance = Guidance(position[None], self._speeds)
