"""A problem as the graph and the loss take it: plain arrays, with the survivors first."""

from typing import NamedTuple

import numpy as np

from meshflock.core.arrays import Floats, Ints
from meshflock.core.graph import closing_tree, links
from meshflock.healing.problem import Problem
from meshflock.healing.scene import scene_of
from meshflock.safety.geometry import Zones


class Survivors(NamedTuple):
    starts: Floats
    """The survivors, then the lost as obstacles. Every other array has rows for the survivors alone."""
    goals: Floats
    speeds: Floats
    """As shares of the greatest, and zero for the pinned."""
    links: Ints
    climbs: Floats
    """The least and the greatest climb of each, already whole multiples of the resolution."""
    gap_m: float
    """The paper's Tm: what two of the fastest UAVs close in the least time that any plan takes."""
    separation_m: float
    zones: Zones


def can_improve(problem: Problem) -> bool:
    """Whether the survivors are split, and any of them may move."""
    return problem.lower_bound_s > 0.0 and bool(scene_of(problem, np.flatnonzero(~problem.lost)).paces.any())


def survivors_of(problem: Problem) -> Survivors:
    """Of a problem that `can_improve`."""
    scene = scene_of(problem, np.argsort(problem.lost, kind="stable"))
    count, fastest = len(scene.groups), scene.paces.max()
    return Survivors(
        starts=scene.starts,
        goals=scene.goals[:count],
        speeds=scene.paces[:count] / fastest,
        links=links(scene.starts[:count], scene.goals[:count]),
        climbs=np.column_stack([scene.lowest, scene.highest])[:count],
        gap_m=float(2.0 * problem.lower_bound_s * fastest * problem.speeds.max()),
        separation_m=scene.separation_m,
        zones=scene.zones,
    )


def with_obstacles(survivors: Survivors, legs: Floats) -> Floats:
    """The survivors' legs, followed by zeros for the lost."""
    return np.concatenate([legs, np.zeros((len(survivors.starts) - len(legs), 3))])


def tree_after(survivors: Survivors, legs: Floats) -> Ints:
    """The links that would connect the survivors soonest from the ends of their legs."""
    return closing_tree(survivors.starts[: len(legs)] + legs, survivors.goals, survivors.speeds)[0]
