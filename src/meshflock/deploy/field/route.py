"""The clock by which a swarm follows its route, which the operator can stop."""

import math
from typing import NamedTuple

import numpy as np

from meshflock.safety.geometry import STILL, Vector, vector
from meshflock.scenario.journey import Journey


class RouteClock(NamedTuple):
    """Reads the time since `origin`, but runs only from `since` to `until`. The default stands at 0."""

    origin: float = 0.0
    since: float = 0.0
    until: float = 0.0

    @property
    def runs_on(self) -> bool:
        return self.until == math.inf

    def read(self, now: float) -> float:
        return min(max(now, self.since), self.until) - self.origin

    def started(self, at: float) -> "RouteClock":
        """Going on from where it stopped."""
        return RouteClock(at - self.read(self.until), at, math.inf)

    def stopped(self, at: float) -> "RouteClock":
        return self._replace(until=max(at, self.since))

    def offset(self, journey: Journey, now: float) -> Vector:
        return vector(journey.offset(self.read(now))) if journey.moves else STILL

    def timed(self, journey: Journey) -> Journey:
        """The part of the journey that is flown while the clock runs, in the shared clock's time."""
        first, last = self.read(self.since), min(self.read(self.until), journey.ends_s)
        times_s = np.unique([first, *journey.times_s[(journey.times_s > first) & (journey.times_s < last)], last])
        times_s = times_s[times_s >= first]
        return Journey(times_s + self.origin, np.array([journey.offset(t) for t in times_s]), journey.speed_m_s)
