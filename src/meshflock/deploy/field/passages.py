"""Plans a launch, a return or a landing from where the vehicles say that they are."""

import contextlib
import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from meshflock.core.arrays import Floats
from meshflock.core.errors import InputError
from meshflock.core.guidance import smoothing_s
from meshflock.deploy import transit
from meshflock.safety.geometry import Vector, vector
from meshflock.safety.landing import blocked
from meshflock.scenario.scenario import Scenario
from meshflock.sim.plant import Craft

Wave = dict[int, Vector]

_ROUNDING_M = 0.02
# PX4 sinks no faster than this by default, and a vehicle that takes four times as long as it should is stuck.
_SLOWEST_M_S, _PATIENCE, _ARMING_S = 1.5, 4.0, 30.0


class Passages:
    def __init__(self, scenario: Scenario) -> None:
        craft, swarm = Craft.of(scenario), scenario.settings.swarm
        self.starts, self.ground_m = craft.starts, craft.ground_m
        self._rules, self._reach_m = transit.rules_of(scenario), scenario.settings.px4.reach_m
        self._airborne = craft.starts + np.outer(craft.on_route, (0.0, 0.0, scenario.takeoff_m))
        self._error_m, self._hover_m = swarm.tracking_error_m or 0.0, transit.hover_of(scenario)
        self._speed_m_s = min(float(craft.speeds_m_s.min()), _SLOWEST_M_S)
        self._lag_s = float(smoothing_s(craft.speeds_m_s).max())
        # Compiled code is loaded now, and not while vehicles wait in the air.
        transit.plan(np.zeros((1, 3)), np.full((1, 3), 1.0), np.full((1, 3), 99.0), self._rules, 0.0)

    def patience_s(self, leg_m: float) -> float:
        return _ARMING_S + self._lag_s + _PATIENCE * leg_m / self._speed_m_s

    def misplacement(self, row: int, pad: Vector) -> str | None:
        """A clause that says why the origin cannot be right, for a vehicle that stands here."""
        (target,) = transit.launch_targets(self._airborne[[row]], np.array([pad]))
        if (climb_m := target[2] - pad[2]) > self._rules.ceiling_m - self.ground_m + transit.HOVER_M:
            return f"stands {climb_m:,.0f} m below its start, which is more than the ceiling. Lower origin.altitude_m"
        return transit.misplacement(np.array(pad), target, self._reach_m)

    def launch(
        self, places: Mapping[int, Vector], pads: Mapping[int, Vector], others: Iterable[Sequence[Vector]]
    ) -> list[Wave] | None:
        """Every vehicle has a leg, if only to where it is, since it must arm."""
        rows, sources = list(places), np.array(list(places.values()))
        targets = transit.launch_targets(self.starts[rows], np.array([pads[row] for row in rows]), self._hover_m)
        sources = transit.lined_up(sources, targets, max(min(self._error_m, transit.BENEATH_M), _ROUNDING_M))
        waves = self._plan(rows, sources, targets, self._obstacles(others), pads)
        if waves is None:
            return None
        idle = {row: vector(target) for row, target in zip(rows, targets, strict=True)}
        idle = {row: target for row, target in idle.items() if not any(row in wave for wave in waves)}
        return [*waves, idle] if idle else waves

    def landing(
        self, places: Mapping[int, Vector], pads: Mapping[int, Vector], others: Iterable[Sequence[Vector]], home: bool
    ) -> list[Wave] | None:
        """Until each is above a column of its own."""
        rows, sources, obstacles = list(places), np.array(list(places.values())), self._obstacles(others)
        wanted = sources
        if home:
            beneath = {row: (*self.starts[row, :2], self.ground_m) for row in rows}
            wanted = np.array([pads.get(row, beneath[row]) for row in rows]) + transit.ABOVE_HOME
        with contextlib.suppress(InputError):
            targets = transit.free_columns(wanted, obstacles, self._rules)
            return self._plan(rows, transit.lined_up(sources, targets, _ROUNDING_M), targets, obstacles, pads)
        return None

    def unobstructed(self, places: Mapping[int, Vector], others: Iterable[Sequence[Vector]]) -> list[int]:
        """Those that can come straight down from where they are."""
        points = np.vstack((list(places.values()), self._obstacles(others)))
        return [row for row, stays in zip(places, blocked(points, self._rules.separation_m), strict=False) if not stays]

    def _plan(
        self, rows: list[int], sources: Floats, targets: Floats, obstacles: Floats, pads: Mapping[int, Vector]
    ) -> list[Wave] | None:
        sources = np.where(np.abs(sources - targets) <= _ROUNDING_M, targets, sources)
        ground_m = max((pad[2] for pad in pads.values()), default=self.ground_m)
        waves = transit.plan(sources, targets, obstacles, self._rules, ground_m)
        if waves is None:
            return None
        return [{rows[index]: vector(point) for index, point in wave.items()} for wave in waves]

    def _obstacles(self, others: Iterable[Sequence[Vector]]) -> Floats:
        """Points along every line on which the others may be."""
        points, step_m = [np.zeros((0, 3))], self._rules.separation_m / 5 or math.inf
        for place, *ends in others:
            for end in set(ends) or [place]:
                points.append(np.linspace(place, end, math.ceil(math.dist(place, end) / step_m) + 1))
        return np.concatenate(points)
