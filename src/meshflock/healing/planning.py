"""Turns what a planner proposes into a plan that is safe to fly, and says how good it is."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from operator import attrgetter
from pathlib import Path

import numpy as np

from meshflock.core.arrays import Floats
from meshflock.core.errors import InputError
from meshflock.core.graph import cluster_count, is_two_connected
from meshflock.core.motion import lengths
from meshflock.healing import direct
from meshflock.healing.obstacles import obstacle
from meshflock.healing.planners import planner_named
from meshflock.healing.problem import LearnedPlanner, Problem
from meshflock.safety.checker import breaches, close_pairs
from meshflock.safety.geometry import TOLERANCE_M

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
    two_connected: bool
    """Whether they stay connected, with the margin, after any one more loss."""
    clusters: int
    """Of the survivors, at full range."""
    longest_m: float
    total_m: float
    duration_s: float
    """Until the last UAV arrives."""
    lower_bound_s: float
    """No plan that keeps the margin is quicker."""
    lower_bound_m: float
    """Nor has any such plan a shorter longest flight."""
    reason: str | None
    """Why the plan misses a part of its goal, and the cure; None if it meets it all."""

    @property
    def merit(self) -> tuple[int, bool, bool]:
        """Greater for a plan that meets more of the goal."""
        return -self.clusters, self.margin_kept, self.reason is None


def plan_healing(problem: Problem, method: str, weights: Path | None = None) -> Plan:
    """Plan with the named planner. The result is always safe.

    Where the goal is out of reach, the planner is asked for less: first no second path, then no margin.
    """
    planner = planner_named(method, weights)
    if planner is direct.plan:
        return _direct_plan(problem, method, repaired=False)
    attempts = []
    # Adapting is slow, and its weights go on the air, so a learned planner is asked only once.
    for asked in [problem] if isinstance(planner, LearnedPlanner) else _lesser_goals(problem):
        attempts.append(checked_plan(problem, planner(replace(asked, positions=asked.positions.copy())), method))
        if _meets(attempts[-1], asked):
            break
    return max(attempts, key=attrgetter("merit"))


def checked_plan(problem: Problem, proposed: Floats, method: str) -> Plan:
    """The plan to fly for targets that `method` has proposed. The same inputs give the same plan on every CPU.

    UAVs whose legs break a hard rule hold. Only then, and only if the goal is missed, is the direct planner called.
    """
    proposed = np.asarray(proposed, np.float64)
    if proposed.shape != problem.positions.shape:
        raise InputError(
            f"the healing planner {method!r} returned an array of shape {proposed.shape}. "
            f"It must return a target for every UAV, lost ones included: {problem.positions.shape}."
        )
    if step := problem.resolution_m:
        proposed = problem.positions + np.rint((proposed - problem.positions) / step) * step
    targets = _without_offenders(problem, np.where(problem.free[:, None], proposed, problem.positions))
    plan = measured_plan(problem, targets, method, repaired=not np.array_equal(targets, proposed))
    if _meets(plan, problem):
        return plan
    if plan.repaired:
        return max(
            _direct_plan(problem, method, repaired=True), _blaming_planner(problem, plan), key=attrgetter("merit")
        )
    return _blaming_planner(problem, plan)


def climb_clear(problem: Problem) -> Plan | None:
    """A leg straight up, if the direct planner connects the survivors once they have left the lost UAVs below.

    In a formation as tight as the separation, no straight leg gets past a lost neighbour. Fly this, then plan again.
    UAVs stacked above one another take one such leg for each layer, the top first.
    """
    if not (problem.lost.any() and problem.free.any()):
        return None
    heights = problem.positions[:, 2]
    room = CLIMB_SEPARATIONS * problem.rules.separation_m + problem.resolution_m
    clear_m = float(heights[problem.lost].max()) + room
    above_all = clear_m - float(heights[problem.free].min())
    ways = [[_climbed(problem, climb)] for climb in sorted({room, max(room, above_all)})]
    for legs in (*ways, list(_layer_by_layer(problem, clear_m))):
        after = replace(problem, positions=legs[-1] if legs else problem.positions, two_connected=False)
        if (after.positions != problem.positions).any() and any(map(direct.can_connect, _lesser_goals(after))):
            return measured_plan(problem, legs[0], "climb", repaired=False)
    return None


def _layer_by_layer(problem: Problem, clear_m: float) -> Iterator[Floats]:
    """The places after each leg. The climb depends on the lost alone, so planning again on the way continues it."""
    climb = clear_m - float(problem.positions[problem.lost, 2].min())
    while True:
        below = problem.positions[:, 2] < clear_m - 2 * problem.resolution_m - TOLERANCE_M
        targets = _climbed(problem, np.where(below, climb, 0.0))
        if np.allclose(targets, problem.positions, rtol=0, atol=TOLERANCE_M):
            return
        yield targets
        problem = replace(problem, positions=targets)


def _climbed(problem: Problem, climbs_m: float | Floats) -> Floats:
    """The places after each free UAV whose way up is clear has climbed this far, or to the ceiling."""
    targets = np.array(problem.positions, np.float64)
    targets[:, 2] += problem.rounded_down(
        np.clip(problem.rules.ceiling_m - targets[:, 2], 0.0, climbs_m) * problem.free
    )
    # A leg is in the way of the one below it, so only the lower of such a pair waits.
    first, second = close_pairs(problem.positions, targets - problem.positions, float(problem.rules.separation_m)).T
    lower = np.where(problem.positions[first, 2] < problem.positions[second, 2], first, second)
    targets[lower] = problem.positions[lower]
    return _without_offenders(problem, targets)


def _direct_plan(problem: Problem, method: str, repaired: bool) -> Plan:
    missed = None
    for asked in _lesser_goals(problem):
        plan = measured_plan(problem, _without_offenders(problem, direct.plan(asked)), method, repaired)
        if _meets(plan, asked):
            break
        missed = asked
    else:
        plan = measured_plan(problem, _without_offenders(problem, direct.join(problem)), method, repaired)
    if missed is None or _meets(plan, problem):
        return plan
    return replace(plan, reason=f"{_shortfall(problem, plan)}: {obstacle(missed)}")


def _lesser_goals(problem: Problem) -> Iterator[Problem]:
    """The problem, then the same with less and less of its goal."""
    yield problem
    if problem.two_connected:
        yield (problem := replace(problem, two_connected=False))
    if problem.margin_m > 0:
        yield replace(problem, margin_m=0.0)


def _meets(plan: Plan, asked: Problem) -> bool:
    if asked.two_connected:
        return plan.two_connected
    return plan.margin_kept if asked.margin_m > 0 else plan.connected


def _without_offenders(problem: Problem, targets: Floats) -> Floats:
    """Hold every UAV whose leg breaks a rule. One pass is enough: its start was already a part of its leg."""
    return np.where(breaches(problem.rules, problem.positions, targets)[:, None] != 0, problem.positions, targets)


def measured_plan(problem: Problem, targets: Floats, method: str, repaired: bool) -> Plan:
    """What straight flights to these targets achieve. The rules are not checked."""
    alive, flights = ~problem.lost, lengths(targets - problem.positions)
    places, goals = targets[alive], problem.goals[alive]
    margin_kept = cluster_count(places, goals) <= 1
    clusters = min(len(places), 1) if margin_kept else cluster_count(places, problem.ranges[alive])
    return Plan(
        targets=targets,
        method=method,
        repaired=repaired,
        connected=clusters <= 1,
        margin_kept=margin_kept,
        two_connected=margin_kept and is_two_connected(places, goals),
        clusters=clusters,
        longest_m=float(flights.max(initial=0.0)),
        total_m=math.fsum(flights),
        duration_s=float((flights / problem.speeds).max(initial=0.0)),
        lower_bound_s=problem.lower_bound_s,
        lower_bound_m=problem.lower_bound_s * float(problem.speeds[alive].min()) if alive.any() else 0.0,
        reason=None,
    )


def _shortfall(problem: Problem, plan: Plan) -> str:
    if not plan.connected:
        return f"the survivors stay split in {plan.clusters} clusters"
    if not plan.margin_kept:
        return f"the survivors connect, but without the margin of {problem.margin_m:g} m"
    return "the survivors connect, but one more loss could split them"


def _blaming_planner(problem: Problem, plan: Plan) -> Plan:
    cause = f"the {plan.method!r} planner's own plan falls short. Try the 'direct' planner."
    return replace(plan, reason=f"{_shortfall(problem, plan)}: {cause}")
