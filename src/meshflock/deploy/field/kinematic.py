"""A simulated vehicle that flies exactly straight at its speed, and outlives its program as a real one does."""

import json
import math
from typing import NamedTuple

import numpy as np

from meshflock.core.arrays import Floats
from meshflock.deploy.field.airframe import State
from meshflock.deploy.field.route import RouteClock
from meshflock.deploy.memory import Memory
from meshflock.safety.geometry import STILL, Vector, along, minus, vector
from meshflock.scenario.journey import Journey

_NAME, _FORMAT = "vehicle", 1


class _Leg(NamedTuple):
    began: float
    start: Vector
    target: Vector
    speed_m_s: float
    armed: bool
    landing: bool
    route: Journey | None
    """Which carries it, in the shared clock's time."""

    def offset(self, now: float) -> Vector:
        return vector(self.route.offset(now)) if self.route else STILL

    def position(self, now: float) -> Vector:
        flown_m, length_m = max(now - self.began, 0.0) * self.speed_m_s, math.dist(self.start, self.target)
        if flown_m >= length_m:
            return self.target
        return along(self.start, minus(self.target, self.start), flown_m / length_m)

    def place(self, now: float) -> Vector:
        return along(self.position(now), self.offset(now), 1.0) if self.route else self.position(now)

    def encode(self) -> bytes:
        route = self.route and [self.route.times_s.tolist(), self.route.offsets.tolist(), self.route.speed_m_s]
        return json.dumps([_FORMAT, *self[:-1], route]).encode()

    @classmethod
    def decode(cls, stored: bytes) -> "_Leg":
        _, began, start, target, speed_m_s, armed, landing, route = json.loads(stored)
        journey = route and Journey(np.array(route[0]), np.array(route[1]), route[2])
        return cls(began, vector(start), vector(target), speed_m_s, armed, landing, journey)


class Kinematic:
    """`start` and `airborne` count only the first time: after that the vehicle is as `memory` has it."""

    def __init__(
        self, start: Floats, airborne: bool, speed_m_s: float, journey: Journey | None, memory: Memory
    ) -> None:
        self.battery_percent: float | None = None
        self._memory, self._journey = memory, journey if journey and journey.moves else None
        self._ground_m = min(float(start[2]), 0.0) if airborne else float(start[2])
        self._route: Journey | None = None
        if stored := memory.read(_NAME):
            self._leg = _Leg.decode(stored)
            self._route = self._leg.route
        else:
            self._begin(_Leg(0.0, vector(start), vector(start), float(speed_m_s), airborne, False, None))

    @staticmethod
    def position_in(memory: Memory, now: float) -> Floats | None:
        """Where the vehicle of this memory truly is, or None if there has been none yet."""
        return np.array(_Leg.decode(stored).place(now)) if (stored := memory.read(_NAME)) else None

    def state(self, now: float) -> State:
        leg = self._leg
        place, armed = leg.place(now), self._is_armed(now)
        if leg.route is self._route:
            target, at_rest = leg.target, leg.position(now) == leg.target
        else:
            target, at_rest = self._relative(now), not armed
        return State(place, target, at_rest, armed, armed and leg.landing, battery_percent=self.battery_percent)

    def take_off(self, now: float, target: Vector) -> None:
        self._set_out(now, target)

    def fly_to(self, now: float, target: Vector) -> None:
        if (target != self._leg.target or self._leg.landing) and self._is_armed(now):
            self._set_out(now, target)

    def halt(self, now: float) -> Vector:
        self.fly_to(now, here := self._relative(now))
        return here

    def land(self, now: float) -> None:
        if self._leg.armed and not self._leg.landing:
            x, y, z = place = self._leg.place(now)
            ground = x, y, min(z, self._ground_m)
            self._begin(self._leg._replace(began=now, start=place, target=ground, landing=True, route=None))

    def follow(self, now: float, route: RouteClock) -> None:
        if self._journey:
            self._route = route.timed(self._journey)
            if self._leg.armed and not self._leg.landing:
                self._set_out(now, self._leg.target)

    def _is_armed(self, now: float) -> bool:
        leg = self._leg
        return leg.armed and not (leg.landing and leg.position(now) == leg.target)

    def _relative(self, now: float) -> Vector:
        offset = vector(self._route.offset(now)) if self._route else STILL
        return self._leg.position(now) if offset == self._leg.offset(now) else minus(self._leg.place(now), offset)

    def _set_out(self, now: float, target: Vector) -> None:
        self._begin(_Leg(now, self._relative(now), target, self._leg.speed_m_s, True, False, self._route))

    def _begin(self, leg: _Leg) -> None:
        self._leg = leg
        self._memory.write(_NAME, leg.encode())
