"""Where vehicles really are, given where they believe that they are relative to the route."""

import numpy as np

from meshflock.core.arrays import Floats
from meshflock.core.draws import mix, stream, uniforms
from meshflock.core.motion import lengths
from meshflock.scenario.scenario import Scenario

DRIFT_S = 20.0
"""A UAV's position error goes straight from one random value to the next in this time."""


class Truth:
    def __init__(self, scenario: Scenario) -> None:
        self._journey, self._uavs = scenario.journey, len(scenario.formation)
        self._error_m = scenario.settings.swarm.position_error_m
        self._key = stream(scenario.settings.seed, "position error")
        self._stretch, self._errors = -1, (np.zeros(3), np.zeros(3))
        self._last_shift = np.full((self._uavs, 3), np.nan)

    def leave_route(self, rows: list[int], t: float) -> None:
        """These vehicles no longer move with the route, or drift."""
        rows = [row for row in rows if row < self._uavs]
        self._last_shift[rows] = self._shift(t)[rows]

    def positions(self, believed: Floats, t: float) -> Floats:
        if not (self._journey.moves or self._error_m):
            return believed
        return np.vstack((believed[: self._uavs] + self._shift(t), believed[self._uavs :]))

    def _shift(self, t: float) -> Floats:
        stretch, share = divmod(t / DRIFT_S, 1)
        if stretch != self._stretch:
            self._stretch, self._errors = int(stretch), (self._error(int(stretch)), self._error(int(stretch) + 1))
        shift = self._journey.offset(t) + (1 - share) * self._errors[0] + share * self._errors[1]
        return np.where(np.isnan(self._last_shift), shift, self._last_shift)

    def _error(self, stretch: int) -> Floats:
        """Nothing at first; later about half the UAVs are off by the full error."""
        in_cube = 2 * uniforms(mix(self._key, stretch), 3 * self._uavs).reshape(-1, 3) - 1
        return in_cube / np.maximum(lengths(in_cube), 1)[:, None] * self._error_m * (stretch > 0)
