"""Take-offs, returns and landings that keep the separation, by staggering vehicles in height and in time."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from meshflock.core.arrays import Floats
from meshflock.core.errors import InputError
from meshflock.core.motion import lengths
from meshflock.deploy.px4.tracking import TRACKING_ERROR_M
from meshflock.safety.checker import Breach, Rules, breaches, leg_gaps
from meshflock.scenario.airspace import ON_GROUND_M
from meshflock.scenario.scenario import Scenario

Wave = dict[int, Floats]
"""Where each of these rows flies next. A wave starts once the last has arrived."""

HOVER_M = 1.0
"""PX4 disarms a vehicle that stays on the ground, so one whose start is there waits this far above it."""
BENEATH_M = 1.5
"""A real vehicle that stands this near to beneath its start goes straight up to it."""
ABOVE_HOME = np.array([0.0, 0.0, 5.0])

_ROUNDING_M = 0.05
_LOWEST_CROSSING_M = 3.0
_MOST_RINGS = 40
_MOST_REORDERINGS = 20


def rules_of(scenario: Scenario) -> Rules:
    """As the user gave them, with nothing taken off for the route."""
    return Rules(scenario.separation_m, scenario.floor_m, scenario.ceiling_m, *scenario.drawn_zones)


def hover_of(scenario: Scenario) -> float:
    """Vehicles that fly with no error are simulated ones, which can stay armed on the ground."""
    return HOVER_M if scenario.settings.swarm.tracking_error_m else 0.0


def launch_targets(starts: Floats, pads: Floats, hover_m: float = HOVER_M) -> Floats:
    targets, grounded = starts.copy(), np.abs(starts[:, 2]) <= ON_GROUND_M
    targets[grounded, 2] = np.maximum(starts[grounded, 2], pads[grounded, 2]) + hover_m
    return targets


def lined_up(points: Floats, targets: Floats, within_m: float = BENEATH_M) -> Floats:
    """The points, with each that is nearly beneath or above its target taken to be exactly so."""
    moved, near = points.copy(), np.hypot(*(points - targets)[:, :2].T) <= within_m
    moved[near, :2] = targets[near, :2]
    return moved


def misplacement(pad: Floats, target: Floats, reach_m: float) -> str | None:
    """A clause that says why the origin cannot be right, for a vehicle that is to take off from here to there."""
    if (distance_m := lengths(target - pad)) > reach_m:
        return f"stands {distance_m:,.0f} m from its start. Correct origin, or raise px4.reach_m"
    if target[2] <= pad[2]:
        return f"stands {pad[2] - target[2]:.1f} m above its start. Raise origin.altitude_m"
    return None


def free_columns(points: Floats, taken: Floats, rules: Rules) -> Floats:
    """The points, with any that is above another, or above a taken one, moved level to a clear way down."""
    moved, kept, crowded = points.copy(), list(taken), []
    for row in np.argsort(points[:, 2], kind="stable"):
        if level_distance(points[row], np.array(kept)) >= rules.separation_m - _ROUNDING_M:
            kept.append(points[row])
        else:
            crowded.append(row)
    for row in crowded:
        others, spacing_m = np.vstack((taken, moved)), _spacing(rules)
        for spot in _rings(points[row], spacing_m):
            if level_distance(spot, others) >= spacing_m - _ROUNDING_M and not _trespasses(rules, points[row], spot):
                moved[row] = spot
                break
        else:
            raise InputError("there is no room to stand every vehicle on the ground. Widen the fence.")
    return moved


def level_distance(point: Floats, others: Floats) -> float:
    """To the nearest of the others, as seen from above."""
    return float(np.hypot(*(others.reshape(-1, 3) - point)[:, :2].T).min(initial=np.inf))


def plan(sources: Floats, targets: Floats, obstacles: Floats, rules: Rules, ground_m: float) -> list[Wave] | None:
    """Waves of straight legs that take each row to its target, or None if none were found."""
    if (waves := _one_by_one(sources, targets, obstacles, rules, ground_m)) is not None:
        return waves
    # Some wait for each other's places. From above all the targets, nobody is in the way of those who go first.
    rise_m = targets[:, 2].max() + 2 * _spacing(rules) - sources[:, 2].min()
    aloft = sources + np.array([0.0, 0.0, rise_m])
    if aloft[:, 2].max() > rules.ceiling_m:
        return None
    up = _one_by_one(sources, aloft, obstacles, rules, ground_m)
    down = _one_by_one(aloft, targets, obstacles, rules, ground_m)
    return None if up is None or down is None else up + down


def _spacing(rules: Rules) -> float:
    return rules.separation_m + 2 * TRACKING_ERROR_M


def _rings(centre: Floats, spacing_m: float) -> Iterator[Floats]:
    for ring in range(1, _MOST_RINGS):
        for angle in np.linspace(0, math.tau, 8 * ring, endpoint=False):
            yield centre + ring * spacing_m * np.array([math.cos(angle), math.sin(angle), 0.0])


def _trespasses(rules: Rules, start: Floats, end: Floats) -> bool:
    """A vehicle may always rise from where it was set down."""
    if (rules.fence is None and not rules.no_fly) or (start[:2] == end[:2]).all():
        return False
    return bool(breaches(rules, start[None], end[None])[0] & (Breach.FENCE | Breach.NO_FLY))


def _one_by_one(
    sources: Floats, targets: Floats, obstacles: Floats, rules: Rules, ground_m: float
) -> list[Wave] | None:
    """Route each vehicle while the others stand still. One that finds no way goes first in the next attempt."""
    movers = np.flatnonzero(lengths(targets - sources) > 0)
    # Those that climb go highest first, and those that sink lowest first.
    order = sorted(
        map(int, movers), key=lambda row: targets[row, 2] * (-1 if targets[row, 2] >= sources[row, 2] else 1)
    )
    for _ in range(_MOST_REORDERINGS):
        standing, routes = np.vstack((sources, obstacles)), {}
        for row in order:
            # Only a pair that starts closer than the separation may end so.
            least_m = np.minimum(lengths(np.vstack((sources, obstacles)) - sources[row]), rules.separation_m)
            others, least_m = np.delete(standing, row, axis=0), np.delete(least_m, row)
            route = _route(sources[row], targets[row], others, least_m, rules, ground_m)
            if route is None:
                order.insert(0, order.pop(order.index(row)))
                break
            routes[row], standing[row] = route, targets[row]
        else:
            return _in_waves(routes, rules)
    return None


def _route(
    source: Floats, target: Floats, others: Floats, least_m: Floats, rules: Rules, ground_m: float
) -> Floats | None:
    """The corners of the shortest clear way that crosses level at one height, with room for errors if it can be had."""
    from_source, from_target = lengths(others - source), np.maximum(lengths(others - target), least_m)
    for apart_m in _spacing(rules), rules.separation_m:
        heights = np.unique([source[2], target[2], ground_m + _LOWEST_CROSSING_M, *others[:, 2] + apart_m])
        heights = heights[(heights >= ground_m + _LOWEST_CROSSING_M) & (heights <= rules.ceiling_m)]
        if (source[:2] == target[:2]).all():
            heights = target[2:]
        for height in sorted(heights, key=lambda height: abs(height - source[2]) + abs(height - target[2])):
            turns = np.array([source, (*source[:2], height), (*target[:2], height), target])
            corners: Floats = turns[np.append(True, np.diff(turns, axis=0).any(axis=1))]
            # A pair that starts or ends with less room than this may keep what it has.
            needed = np.full((len(corners) - 1, len(others)), apart_m)
            needed[0] = np.minimum(needed[0], from_source)
            needed[-1] = np.minimum(needed[-1], from_target)
            if all(
                (leg_gaps(corners[leg : leg + 2], others, others) >= needed[leg] - _ROUNDING_M).all()
                and not _trespasses(rules, corners[leg], corners[leg + 1])
                for leg in range(len(needed))
            ):
                return corners
    return None


def _in_waves(routes: dict[int, Floats], rules: Rules) -> list[Wave]:
    """Each leg flies as early as it can while still following every earlier leg that it comes near."""
    waves: list[Wave] = []
    starts, ends = np.zeros((2, 3 * len(routes), 3))
    numbers: list[int] = []
    for row, corners in routes.items():
        number = -1
        for start, end in itertools.pairwise(corners):
            earlier = starts[: len(numbers)], ends[: len(numbers)]
            abreast_m = np.minimum(lengths(earlier[0] - start), lengths(earlier[1] - end))
            needed = np.clip(abreast_m, rules.separation_m, _spacing(rules)) - _ROUNDING_M
            near = leg_gaps(np.array([start, end]), *earlier) < needed
            number = 1 + max([number, *itertools.compress(numbers, near)])
            if number == len(waves):
                waves.append({})
            waves[number][row], starts[len(numbers)], ends[len(numbers)] = end, start, end
            numbers.append(number)
    return waves
