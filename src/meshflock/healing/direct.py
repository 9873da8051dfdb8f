"""The direct planner: search for the least limit on the longest flight under which the survivors connect.

For a fixed tree of links the problem without separation is convex, so the search is over trees and over the limit.
Every UAV derives the same plan: only + - * / and sqrt, exact sums, and hashed draws.
"""

import math

import numpy as np

from meshflock.core.arrays import Floats, Ints
from meshflock.core.draws import uniform
from meshflock.core.motion import lengths
from meshflock.healing.problem import Problem
from meshflock.healing.relaxation import Scene, contraction, link_tree, pull_back, relax
from meshflock.safety.checker import Rules, breaches, close_pairs

ROUNDS = 200  # the most trees that one limit is given
PROGRESS = 0.9  # a round that leaves more than this share of the faults has stalled
PATIENCE = 2  # stalled rounds before the stuck UAVs start again
RETRIES = 8  # such new starts before the limit counts as too low
WATCHED_SEPARATIONS = 1.5  # how near a pair's legs come before it is watched
PRECISION = 0.004  # of the bisection, as a share of the longest flight
PULL_BACKS = 6


def plan(problem: Problem) -> Floats:
    """Targets that connect the survivors with the margin and keep the rules, or their positions if none is found."""
    targets = np.array(problem.positions, np.float64)
    if problem.lower_bound_s > 0.0:
        search = _Search(problem)
        if (legs := search.first_plan()) is not None:
            targets[search.rows] += search.shortened(search.quickest(legs))
    return targets


def can_connect(problem: Problem) -> bool:
    """Whether `plan` connects the survivors, without the cost of improving its first plan."""
    return problem.lower_bound_s == 0.0 or _Search(problem).first_plan() is not None


def _longest(legs: Floats) -> float:
    return float(lengths(legs).max())


def _scene(problem: Problem, rows: Ints) -> Scene:
    starts, free, rules = np.asarray(problem.positions, np.float64)[rows], problem.free[rows], problem.rules
    floors, ceilings = rules.height_band(starts)
    if rules.fence:
        # A UAV outside the fence has no leg that keeps to it, not even one straight up.
        free &= breaches(Rules(0.0, -math.inf, math.inf, rules.fence), starts, starts + np.array([0, 0, 1])) == 0
    return Scene(
        starts=starts,
        free=free,
        lowest=-problem.rounded_down(starts[:, 2] - floors),
        highest=problem.rounded_down(ceilings - starts[:, 2]),
        fence=rules.corners,
        survivors=int(np.count_nonzero(~problem.lost)),
        goal_m=problem.goal_m,
        separation_m=float(rules.separation_m),
        resolution_m=float(problem.resolution_m),
    )


class _Search:
    """One problem's search. Legs are displacements, in the order of `rows`: survivors first."""

    def __init__(self, problem: Problem) -> None:
        self.rows = np.argsort(problem.lost, kind="stable")
        self._rules = problem.rules
        self._scene = _scene(problem, self.rows)
        self._failed_m = problem.lower_bound_s * float(problem.speeds.max())
        self._round = 0
        moved = contraction(self._scene)
        self._contracted = (moved - (moved.min(axis=0) + moved.max(axis=0)) / 2) * self._scene.free[:, None]

    def first_plan(self) -> Floats | None:
        """Raise the limit from the lower bound, slowly at first because the bound is often nearly met."""
        scene = self._scene
        if scene.separation_m > scene.goal_m:
            return None
        span = _longest(np.ptp(scene.starts[: scene.survivors], axis=0)[None])
        wishes = np.zeros_like(scene.starts)
        limit, growth = max(self._failed_m, scene.resolution_m), 0.03
        while self._failed_m < 2 * span:
            if (legs := self._within(limit, wishes)) is not None:
                return legs
            self._failed_m = limit
            limit, growth = limit * (1 + growth), min(3 * growth, 1.0)
        return None

    def quickest(self, best: Floats) -> Floats:
        """Bisect on the limit, starting each attempt from the best plan so far."""
        low, high = self._failed_m, _longest(best)
        while high - low > PRECISION * high:
            limit = (low + high) / 2
            if (legs := self._within(limit, best.copy())) is None:
                low = limit
            else:
                best, high = legs, min(limit, _longest(legs))
        return best

    def shortened(self, legs: Floats) -> Floats:
        """Give back the flight that no link needs."""
        scene = self._scene
        for _ in range(PULL_BACKS):
            tree = link_tree(scene, legs, 0.0, np.zeros(scene.survivors))
            shorter = pull_back(scene, legs, tree)
            if np.array_equal(shorter, legs):
                break
            # A part of a safe leg is safe, but rounding may have bent it.
            bent = breaches(self._rules, scene.starts, scene.starts + shorter) != 0
            if bent.any():
                scene = scene._replace(free=scene.free & ~bent)
            else:
                legs = shorter
        return legs

    def _within(self, limit_m: float, wishes: Floats) -> Floats | None:
        """Attempt the limit from these wishes, then from the contraction, which spares long chains a slow descent."""
        legs, needed_m = self._attempt(wishes, limit_m), _longest(self._contracted)
        if legs is not None or limit_m <= needed_m:
            return legs
        # Rising together turns legs that would run along one line into a fan.
        rise = math.sqrt(limit_m * limit_m - needed_m * needed_m) if self._scene.separation_m else 0.0
        return self._attempt(self._contracted + np.outer(self._scene.free, [0.0, 0.0, rise]), limit_m)

    def _attempt(self, wishes: Floats, limit_m: float) -> Floats | None:
        """Legs within the limit that meet every constraint, if any are found. `wishes` keeps the progress made."""
        scene = self._scene
        legs, handicaps = wishes.copy(), np.zeros(scene.survivors)
        watched: Ints = np.zeros((0, 2), np.int64)
        least, stalls, retries = math.inf, 0, 0
        for _ in range(ROUNDS):
            tree = link_tree(scene, legs, limit_m, handicaps)
            if not len(tree):
                break
            self._round += 1
            faults = relax(scene, wishes, legs, tree, watched, limit_m, self._round << 32)
            stuck = np.flatnonzero(faults[: scene.survivors])
            if not len(stuck) and not len(close_pairs(scene.starts, legs, scene.separation_m)):
                return legs
            # Separation costs nothing until a plan breaks it. From then on the pairs that come near are watched.
            if len(watched) or not len(stuck):
                near = close_pairs(scene.starts, legs, WATCHED_SEPARATIONS * scene.separation_m)
                both = np.concatenate([watched, near])
                watched = both[np.unique(both[:, 0] * len(legs) + both[:, 1], return_index=True)[1]]
            total = math.fsum(faults[stuck])
            if total < PROGRESS * least:
                least, stalls = total or math.inf, 0
            elif (stalls := stalls + 1) == PATIENCE:
                if (retries := retries + 1) > RETRIES:
                    break
                # Send the stuck UAVs home and make them unlikelier bridges, so that the next tree differs.
                wishes[stuck] = legs[stuck] = 0.0
                handicaps[stuck] += [uniform(self._round, row) for row in stuck.tolist()]
                least, stalls = math.inf, 0
        return None
