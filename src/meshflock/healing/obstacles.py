"""Finds which constraint keeps the direct planner from a goal."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from meshflock.healing import direct
from meshflock.healing.problem import Problem


def obstacle(problem: Problem) -> str:
    """What is in the way and its cure: the first constraint without which the direct planner succeeds."""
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
    if rules.no_fly:
        yield (
            replace(problem, rules=replace(rules, no_fly=())),
            "the no-fly zones block the straight legs that would close the gap. Shrink them or raise the range.",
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
                problem.without_lost(),
                f"the lost UAVs are obstacles, and block the way at the separation of {rules.separation_m:g} m. "
                "Lower the separation, or first climb clear of them as a mission does.",
            )
        yield (
            replace(problem, rules=replace(rules, separation_m=0.0)),
            f"the separation of {rules.separation_m:g} m keeps UAVs from closing to {problem.goal_m:g} m. "
            "Lower the separation or raise the range.",
        )
