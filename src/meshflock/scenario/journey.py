"""How a swarm that follows a route moves as a whole."""

from dataclasses import dataclass

import numpy as np

from meshflock.core.arrays import Floats
from meshflock.core.motion import lengths
from meshflock.scenario.settings import Route


@dataclass(frozen=True, eq=False)
class Journey:
    """Agents work in a frame that moves with the route: a UAV is at its own position plus the offset of the moment."""

    times_s: Floats
    offsets: Floats
    speed_m_s: float

    @classmethod
    def along(
        cls, route: Route | None, centre: Floats, slowest_m_s: float, takeoff_m: float, settling_s: float = 0.0
    ) -> "Journey":
        if route is None:
            return cls(np.zeros(1), np.zeros((1, 3)), 0.0)
        assert isinstance(route.waypoints, tuple)
        offsets, speed = np.array([centre, *route.waypoints]) - centre, route.speed_m_s or slowest_m_s / 2
        flown_m = np.append(0.0, lengths(np.diff(offsets, axis=0)).cumsum())
        return cls(settling_s + takeoff_m / (slowest_m_s - speed) + flown_m / speed, offsets, speed)

    @property
    def moves(self) -> bool:
        return self.speed_m_s > 0

    @property
    def ends_s(self) -> float:
        return float(self.times_s[-1])

    def offset(self, t: float) -> Floats:
        return np.array([np.interp(t, self.times_s, axis) for axis in self.offsets.T])
