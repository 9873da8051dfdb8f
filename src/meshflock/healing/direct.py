"""The direct planner: the quickest straight flights that connect the survivors, or as many of them as can be.

Every UAV derives the same plan: only + - * / and sqrt, exact sums, stable sorts and hashed draws.
"""

from dataclasses import replace

import numpy as np

from meshflock.core.arrays import Floats
from meshflock.core.compiled import compiled
from meshflock.core.graph import clusters, is_two_connected, squared_distance
from meshflock.healing.problem import Problem
from meshflock.healing.scene import Scene
from meshflock.healing.search import Search

FAILED_JOINS = 24  # after which the clusters that are left stay apart


def plan(problem: Problem) -> Floats:
    """Targets that meet the whole goal and keep the rules, or the UAVs' positions if none are found."""
    if not _is_met(problem) and (legs := (search := Search(problem)).first_plan()) is not None:
        return search.targets(legs)
    return np.array(problem.positions, np.float64)


def can_connect(problem: Problem) -> bool:
    """Whether `plan` meets the goal, without the cost of improving its first plan."""
    return _is_met(problem) or Search(problem).first_plan() is not None


def join(problem: Problem) -> Floats:
    """Targets that join as many clusters as they can, nearest first, with the margin if that joins as many."""
    problem = replace(problem, two_connected=False)
    at_full_range, alive = replace(problem, margin_m=0.0), ~problem.lost
    groups = first = clusters(np.asarray(problem.positions[alive], np.float64), problem.ranges[alive])
    gaps = _gaps(Search(at_full_range, groups).scene, groups.max() + 1)
    member = np.unique(first, return_index=True)[1]
    joined: tuple[Search, Floats] | None = None
    failed: set[bytes] = set()
    for pair in np.argsort(gaps, axis=None, kind="stable")[: np.isfinite(gaps).sum()]:
        one, other = groups[member[list(divmod(pair, len(gaps)))]]
        together = (groups == one) | (groups == other)
        if one == other or together.tobytes() in failed:
            continue
        search = Search(at_full_range, np.where(together, one, groups))
        if (legs := search.first_plan(joined and joined[1])) is not None:
            groups, joined = search.scene.groups, (search, legs)
            continue
        failed.add(together.tobytes())
        if len(failed) == FAILED_JOINS:
            break
    if joined is None:
        return np.array(problem.positions, np.float64)
    if problem.margin_m and (legs := (search := Search(problem, groups)).first_plan(joined[1])) is not None:
        joined = search, legs
    return joined[0].targets(joined[1])


def _is_met(problem: Problem) -> bool:
    if problem.lower_bound_s > 0.0 or not problem.two_connected:
        return problem.lower_bound_s == 0.0
    alive = ~problem.lost
    return is_two_connected(np.asarray(problem.positions[alive], np.float64), problem.goals[alive])


@compiled
def _gaps(scene: Scene, count: int) -> Floats:
    """For each pair of groups, the lower first, the least limit that could link them; infinite if none."""
    gaps = np.full((count, count), np.inf)
    for i in range(len(scene.groups)):
        for j in range(len(scene.groups)):
            one, other, goal = scene.groups[i], scene.groups[j], min(scene.goals[i], scene.goals[j])
            if one < other and goal >= scene.separation_m:
                gap = (np.sqrt(squared_distance(scene.starts, i, j)) - goal) / (scene.paces[i] + scene.paces[j])
                gaps[one, other] = min(gaps[one, other], gap)
    return gaps
