"""A problem as the graph and the loss take it: plain arrays, with the survivors first."""

from typing import NamedTuple

import numpy as np

from meshflock.core.arrays import Floats, Ints
from meshflock.core.compiled import compiled
from meshflock.core.graph import in_range, links, squared_distance
from meshflock.healing.problem import Problem
from meshflock.safety.geometry import Zones


class Survivors(NamedTuple):
    starts: Floats
    """The survivors, then the lost as obstacles. Every other array has rows for the survivors alone."""
    goals: Floats
    speeds: Floats
    """Zero for the pinned."""
    links: Ints
    climbs: Floats
    """The least and the greatest climb of each, already whole multiples of the resolution."""
    gap_m: float
    """The paper's Tm: what two of the fastest UAVs close in the least time that any plan takes."""
    separation_m: float
    zones: Zones


def survivors_of(problem: Problem) -> Survivors:
    alive = ~problem.lost
    starts = np.asarray(problem.positions, np.float64)[np.argsort(problem.lost, kind="stable")]
    points, goals = starts[: alive.sum()], problem.goals[alive]
    floors, ceilings = problem.rules.height_band(points)
    speeds = (problem.speeds * problem.free)[alive]
    return Survivors(
        starts=starts,
        goals=goals,
        speeds=speeds / speeds.max(),
        links=links(points, goals),
        climbs=np.column_stack(
            [-problem.rounded_down(points[:, 2] - floors), problem.rounded_down(ceilings - points[:, 2])]
        ),
        gap_m=float(2.0 * problem.lower_bound_s * speeds.max()),
        separation_m=float(problem.rules.separation_m),
        zones=problem.rules.zones,
    )


@compiled
def closing_tree(places: Floats, goals: Floats, speeds: Floats) -> Ints:
    """The minimum spanning tree whose weights are the times to close each link, which are negative if it has slack."""
    tree = np.empty((len(places) - 1, 2), np.int64)
    outside, parent, soonest = np.arange(1, len(places)), np.zeros(len(tree), np.int64), np.full(len(tree), np.inf)
    newest = 0
    for last in range(len(tree) - 1, -1, -1):
        best = 0
        for k in range(last + 1):
            other = outside[k]
            squared, goal = squared_distance(places, newest, other), min(goals[newest], goals[other])
            excess = np.sqrt(squared) - goal
            closing = (min(excess, -1e-300) if in_range(squared, goal) else excess) / (speeds[newest] + speeds[other])
            if closing < soonest[k]:
                soonest[k], parent[k] = closing, newest
            if soonest[k] < soonest[best]:
                best = k
        newest = outside[best]
        tree[last, 0], tree[last, 1] = parent[best], newest
        outside[best], parent[best], soonest[best] = outside[last], parent[last], soonest[last]
    return tree
