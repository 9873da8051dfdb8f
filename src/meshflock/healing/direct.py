"""The direct planner: search for the least limit on the longest flight under which the survivors connect."""

import math

import numpy as np

from meshflock.core.arrays import Floats, Ints
from meshflock.core.draws import mix
from meshflock.healing.problem import Problem
from meshflock.healing.relaxation import Scene, link_tree, relax
from meshflock.safety.checker import close_pairs
from meshflock.safety.geometry import TOLERANCE_M, lengths

SWEEPS = 40
ROUNDS = 60
PATIENCE = 3
PRECISION = 0.004


def plan(problem: Problem) -> Floats:
    """Targets that connect the survivors with the margin and keep the rules, or their positions if none is found."""
    targets = np.array(problem.positions, np.float64)
    if problem.lower_bound_m > 0.0:
        search = _Search(problem)
        if (legs := search.first_plan()) is not None:
            targets[search.rows] += search.quickest(legs)
    return targets


def can_connect(problem: Problem) -> bool:
    """Whether `plan` connects the survivors, at a fraction of its cost."""
    return problem.lower_bound_m == 0.0 or _Search(problem).first_plan() is not None


def _longest(legs: Floats) -> float:
    return float(lengths(legs).max())


class _Search:
    def __init__(self, problem: Problem) -> None:
        self.rows = np.argsort(problem.lost, kind="stable")
        starts = np.asarray(problem.positions, np.float64)[self.rows]
        lowest, highest = (height - starts[:, 2] for height in problem.rules.height_band(starts))
        if step := problem.resolution_m:
            lowest = np.ceil((lowest - TOLERANCE_M / 2) / step) * step
            highest = np.floor((highest + TOLERANCE_M / 2) / step) * step
        self.scene = Scene(
            starts,
            problem.free[self.rows],
            lowest,
            highest,
            problem.rules.corners,
            int((~problem.lost).sum()),
            problem.goal_m,
            float(problem.rules.separation_m),
            float(step),
        )
        self.bound_m = problem.lower_bound_m
        self.failed_m = self.bound_m
        self.draws = 0

    def first_plan(self) -> Floats | None:
        scene = self.scene
        if scene.separation_m > scene.goal_m:
            return None
        alive = scene.starts[: scene.survivors]
        span = _longest(np.ptp(alive, axis=0)[None])
        wishes = np.zeros_like(scene.starts)
        limit, growth = self.bound_m, 0.03
        while limit < 2 * span:
            if (legs := self.attempt(wishes, limit)) is not None:
                return legs
            self.failed_m = limit
            limit, growth = limit * (1 + growth), min(3 * growth, 0.6)
        centre = np.array([math.fsum(axis) for axis in alive.T]) / len(alive)
        wishes = (centre - scene.starts) * scene.free[:, None] * (1 - scene.goal_m / (scene.goal_m + 2 * self.bound_m))
        return self.attempt(wishes, span)

    def quickest(self, best: Floats) -> Floats:
        low, high = self.failed_m, _longest(best)
        while high - low > PRECISION * high:
            limit = (low + high) / 2
            if (legs := self.attempt(best.copy(), limit)) is None:
                low = limit
            else:
                best, high = legs, min(limit, _longest(legs))
        return best

    def attempt(self, wishes: Floats, limit_m: float) -> Floats | None:
        scene = self.scene
        legs, handicaps = wishes.copy(), np.zeros(scene.survivors)
        pairs: Ints = np.zeros((0, 2), np.int64)
        least, stalled = math.inf, 0
        for _ in range(ROUNDS):
            tree, excess = link_tree(scene, legs, limit_m, handicaps)
            if excess == math.inf:
                return None
            self.draws += 1
            faults = relax(scene, wishes, legs, tree, pairs, limit_m, SWEEPS, 0.8, mix(0, self.draws) >> 1)
            if faults == 0.0 and not len(close_pairs(scene.starts, legs, scene.separation_m)):
                return legs
            if faults == 0.0 or len(pairs):
                if not len(pairs):
                    least = math.inf
                pairs = np.unique(
                    np.concatenate([pairs, close_pairs(scene.starts, legs, 1.5 * scene.separation_m)]), axis=0
                )
            if 0.0 < faults < 0.9 * least:
                least, stalled = faults, 0
            elif faults and (stalled := stalled + 1) > PATIENCE:
                return None
        return None
