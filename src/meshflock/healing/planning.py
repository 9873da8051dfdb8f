"""Turns what a planner proposes into a plan that is safe to fly, and says how good it is."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from meshflock.core import plugins
from meshflock.core.arrays import Floats
from meshflock.core.errors import InputError
from meshflock.core.graph import in_range
from meshflock.core.motion import lengths
from meshflock.healing import direct
from meshflock.healing.problem import Planner, Problem
from meshflock.safety.checker import breaches

# A climb leaves a little more than the separation above the lost, so that the next legs need not be exactly level.
CLIMB_SEPARATIONS = 1.2


@dataclass(frozen=True, eq=False)
class Plan:
    """Straight legs that have passed the safety checker."""

    targets: Floats
    """One row for every UAV. Lost, pinned and unmoved rows are exactly the problem's positions."""
    method: str
    repaired: bool
    """Whether the method's own plan broke a hard rule, and was mended or replaced."""
    connected: bool
    """Whether the survivors end connected at full range."""
    margin_kept: bool
    longest_m: float
    total_m: float
    lower_bound_m: float
    """No plan that keeps the margin has a shorter longest flight."""
    reason: str | None
    """Why the plan misses the margin or does not connect, and the cure."""


def plan_healing(problem: Problem, method: str) -> Plan:
    """Plan with the named planner. The result is always safe; where the margin is out of reach it uses full range."""
    planner: Planner = plugins.load("healing_planners", method)
    plan = _checked(problem, planner, method)
    if not plan.connected and problem.margin_m > 0:
        at_full_range = _checked(replace(problem, margin_m=0.0), planner, method)
        if at_full_range.connected:
            plan = _measured(problem, at_full_range.targets, method, at_full_range.repaired)
    if plan.margin_kept:
        return plan
    if plan.connected:
        missed, wanted = f"the survivors connect, but without the margin of {problem.margin_m:g} m", problem
    else:
        missed, wanted = "the survivors stay split", replace(problem, margin_m=0.0)
    return replace(plan, reason=f"{missed}: {_obstacle(wanted, method)}")


def climb_clear(problem: Problem) -> Plan | None:
    """A leg straight up that leaves the lost UAVs below, if the direct planner connects the survivors after it.

    In a formation as tight as the separation, no straight leg gets past a lost neighbour. Fly this, then plan again.
    """
    if not (problem.lost.any() and problem.free.any()):
        return None
    heights = problem.positions[:, 2]
    room = CLIMB_SEPARATIONS * problem.rules.separation_m + problem.resolution_m
    above_all = float(heights[problem.lost].max() - heights[problem.free].min()) + room
    for climb in sorted({room, max(room, above_all)}):
        climbs = np.clip(problem.rules.ceiling_m - heights, 0.0, climb) * problem.free
        targets = np.array(problem.positions, np.float64)
        targets[:, 2] += problem.rounded_down(climbs)
        targets = _without_offenders(problem, targets)
        after = replace(problem, positions=targets)
        if (targets != problem.positions).any() and (
            direct.can_connect(after) or direct.can_connect(replace(after, margin_m=0.0))
        ):
            return _measured(problem, targets, "climb", repaired=False)
    return None


def _checked(problem: Problem, planner: Planner, method: str) -> Plan:
    proposed = np.asarray(planner(replace(problem, positions=problem.positions.copy())), np.float64)
    if proposed.shape != problem.positions.shape:
        raise InputError(
            f"the healing planner {method!r} returned an array of shape {proposed.shape}. "
            f"It must return a target for every UAV, lost ones included: {problem.positions.shape}."
        )
    if step := problem.resolution_m:
        proposed = problem.positions + np.rint((proposed - problem.positions) / step) * step
    targets = _without_offenders(problem, np.where(problem.free[:, None], proposed, problem.positions))
    plan = _measured(problem, targets, method, repaired=not np.array_equal(targets, proposed))
    if plan.repaired and not plan.margin_kept:
        replacement = _measured(problem, _without_offenders(problem, direct.plan(problem)), method, repaired=True)
        if replacement.margin_kept:
            return replacement
    return plan


def _without_offenders(problem: Problem, targets: Floats) -> Floats:
    """Hold every UAV whose leg breaks a rule. One pass is enough: its start was already a part of its leg."""
    return np.where(breaches(problem.rules, problem.positions, targets)[:, None] != 0, problem.positions, targets)


def _measured(problem: Problem, targets: Floats, method: str, repaired: bool) -> Plan:
    flights, widest = lengths(targets - problem.positions), problem.connected_distance(targets)
    return Plan(
        targets=targets,
        method=method,
        repaired=repaired,
        connected=in_range(widest * widest, float(problem.range_m)),
        margin_kept=in_range(widest * widest, problem.goal_m),
        longest_m=float(flights.max(initial=0.0)),
        total_m=math.fsum(flights),
        lower_bound_m=problem.lower_bound_m,
        reason=None,
    )


def _obstacle(problem: Problem, method: str) -> str:
    """What is in the way and its cure: the first constraint without which the direct planner succeeds."""
    if method != "direct" and direct.can_connect(problem):
        return f"the {method!r} planner missed a plan that exists. Use the 'direct' planner."
    for eased, explanation in _easings(problem):
        if direct.can_connect(eased):
            return explanation
    return "no one constraint is in the way. Lower the separation, free pinned UAVs and widen the fence together."


def _easings(problem: Problem) -> Iterator[tuple[Problem, str]]:
    rules, alive = problem.rules, ~problem.lost
    if pinned := int((problem.pinned & alive).sum()):
        yield (
            replace(problem, pinned=np.zeros_like(alive)),
            f"pinned UAVs ({pinned}) may not move, and the others cannot bridge the gap. Free them or raise the range.",
        )
    if rules.fence:
        yield (
            replace(problem, rules=replace(rules, fence=None)),
            "the fence blocks the straight legs that would close the gap. Widen the fence or raise the range.",
        )
    if rules.separation_m > 0:
        if rules.ceiling_m < math.inf:
            yield (
                replace(problem, rules=replace(rules, ceiling_m=math.inf)),
                f"the ceiling of {rules.ceiling_m:g} m leaves no room to pass. Raise it or lower the separation.",
            )
        if problem.lost.any():
            yield (
                replace(
                    problem, positions=problem.positions[alive], lost=problem.lost[alive], pinned=problem.pinned[alive]
                ),
                f"the lost UAVs are obstacles, and block the way at the separation of {rules.separation_m:g} m. "
                "Lower the separation, or first climb clear of them as a mission does.",
            )
        yield (
            replace(problem, rules=replace(rules, separation_m=0.0)),
            f"the separation of {rules.separation_m:g} m keeps UAVs from closing to {problem.goal_m:g} m. "
            "Lower the separation or raise the range.",
        )
