"""A healing planner."""

import numpy as np

from meshflock.core.arrays import Floats
from meshflock.core.graph import cluster_count
from meshflock.healing.problem import Problem


def huddle(problem: Problem) -> Floats:
    """Shrinks the swarm towards its centre until it is connected. The safety checker mends what is unsafe."""
    alive = ~problem.lost
    inwards = (problem.positions[alive].mean(axis=0) - problem.positions) * problem.free[:, None]
    for share in np.arange(100) / 100:
        targets = problem.positions + share * inwards
        if cluster_count(targets[alive], problem.goal_m - 2 * problem.resolution_m) == 1:
            break
    return targets
