"""Searches for the least limit on the flights under which each group of survivors connects.

For fixed links the problem without separation or polygons is convex, so the search is over links and over the limit.
"""

import math
from functools import cached_property

import numpy as np

from meshflock.core.arrays import Floats, Ints
from meshflock.core.draws import uniform, uniforms
from meshflock.core.motion import lengths
from meshflock.healing.backbone import braced, link_tree
from meshflock.healing.problem import Problem
from meshflock.healing.relaxation import contraction, pull_back, relax
from meshflock.healing.scene import scene_of
from meshflock.safety.checker import breaches, close_pairs

ROUNDS = 200  # the most sets of links that one limit is given
PROGRESS = 0.9  # a round that leaves more than this share of the faults has stalled
PATIENCE = 2  # stalled rounds before the stuck UAVs start again
RETRIES = 8  # such new starts before the limit counts as too low
WATCHED_SEPARATIONS = 1.5  # how near a pair's legs come before it is watched
PRECISION = 0.004  # of the bisection, as a share of the limit
SHAKES = 8  # attempts to beat the bisection's plan from random legs around its longest
SWERVES = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (-1.0, 0.0, 0.0), (0.0, -1.0, 0.0))
PULL_BACKS = 6
CUTS = (0.5, 0.25, 0.12)  # taken off every leg in turn, as shares of the limit


class Search:
    """One problem's search. Legs are displacements, in the order of `rows`: survivors first."""

    def __init__(self, problem: Problem, groups: Ints | None = None) -> None:
        """Without `groups`, a label for each survivor, all must connect."""
        self.rows = np.argsort(problem.lost, kind="stable")
        self._problem = problem
        self.scene = scene_of(problem, self.rows)
        if groups is not None:
            self.scene = self.scene._replace(groups=groups)
        self._bound_m = self._failed_m = problem.lower_bound_s * float(problem.speeds.max()) if groups is None else 0.0
        self._tree_links = int(np.maximum(np.bincount(self.scene.groups) - 1, 0).sum())
        self._round = 0

    def targets(self, legs: Floats) -> Floats:
        """The quickest plan near these legs, with no needless flight, in the problem's order."""
        targets = np.array(self._problem.positions, np.float64)
        targets[self.rows] += self._leanest(self._shaken(self._quickest(legs, self._failed_m)))
        return targets

    def first_plan(self, known: Floats | None = None) -> Floats | None:
        """Raise the limit from the lower bound, slowly at first because the bound is often nearly met.

        `known` legs, which meet a part of the goal, are the place to start from.
        """
        scene, moving = self.scene, self.scene.paces > 0
        if not moving.any() or scene.separation_m > scene.goals[: len(scene.groups)].max():
            return None
        span = float(lengths(np.ptp(scene.starts[: len(scene.groups)], axis=0)))
        wishes = np.zeros_like(scene.starts) if known is None else known.copy()
        limit, growth = max(self._failed_m, scene.resolution_m), 0.03
        if not self._failed_m:
            limit, growth = max(limit, self._limit_of(wishes), self._problem.goal_m / 16), 1.0
        while self._failed_m < 2 * span / scene.paces[moving].min():
            if (legs := self._within(limit, wishes)) is not None:
                return legs
            self._failed_m = limit
            limit, growth = limit * (1 + growth), min(3 * growth, 1.0)
        return None

    def _limit_of(self, legs: Floats) -> float:
        moving = self.scene.paces > 0
        return float((lengths(legs[moving]) / self.scene.paces[moving]).max(initial=0.0))

    def _quickest(self, best: Floats, low: float) -> Floats:
        """Bisect on the limit, starting each attempt from the best plan so far."""
        high = self._limit_of(best)
        while high - low > PRECISION * high:
            limit = (low + high) / 2
            if (legs := self._within(limit, best.copy())) is None:
                low = limit
            else:
                best, high = legs, min(limit, self._limit_of(legs))
        return best

    def _shaken(self, best: Floats) -> Floats:
        """Scatter the UAVs around those that fly the longest, so that other links get a chance to be quicker."""
        scene = self.scene
        for _ in range(SHAKES):
            if (limit := 0.99 * self._limit_of(best)) <= self._bound_m:
                break
            near = np.zeros(len(best), np.bool_)
            for row in np.flatnonzero(lengths(best) > limit * scene.paces):
                near |= lengths(scene.starts - scene.starts[row]) < 2 * scene.goals[row]
            level = (uniforms(self._round, best.size).reshape(-1, 3) - 0.5) * [2.0, 2.0, 0.0]
            wishes = np.where(near[:, None], level * (limit * scene.paces)[:, None], best)
            if (legs := self._attempt(wishes, limit, RETRIES // 2)) is not None:
                best = self._quickest(legs, self._bound_m)
        return best

    def _leanest(self, best: Floats) -> Floats:
        """Cut every leg short and close the links again, which drops detours and followers that no link needs."""
        limit, best = self._limit_of(best), self._pulled_back(best)
        for cut in CUTS:
            flights = lengths(best)
            kept = np.maximum(flights - cut * limit, 0.0) / np.maximum(flights, 1e-12)
            if (legs := self._attempt(best * kept[:, None], limit, retries=0)) is not None:
                legs = self._pulled_back(legs)
                if math.fsum(lengths(legs)) < math.fsum(flights) and self._limit_of(legs) <= limit * (1 + 1e-12):
                    best = legs
        return best

    def _pulled_back(self, legs: Floats) -> Floats:
        """Each leg shortened as far as its links allow."""
        scene = self.scene
        for _ in range(PULL_BACKS):
            if (needed := self._links(legs, self._limit_of(legs), np.zeros(len(scene.groups)))) is None:
                break
            shorter = pull_back(scene, legs, needed)
            if np.array_equal(shorter, legs):
                break
            # A part of a safe leg is safe, but rounding may have bent it.
            bent = (
                breaches(self._problem.rules, scene.starts, scene.starts + shorter) != 0
                if scene.resolution_m
                else False
            )
            if np.any(bent):
                scene = scene._replace(paces=np.where(bent, 0.0, scene.paces))
            else:
                legs = shorter
        return legs

    def _links(self, legs: Floats, limit_m: float, handicaps: Floats) -> Ints | None:
        tree = link_tree(self.scene, legs, limit_m, handicaps)
        if len(tree) < self._tree_links:
            return None
        return braced(self.scene, legs, limit_m, handicaps, tree) if self._problem.two_connected else tree

    @cached_property
    def _contracted(self) -> Floats:
        nothing = np.zeros_like(self.scene.starts)
        moved = contraction(self.scene, link_tree(self.scene, nothing, 1e30, np.zeros(len(self.scene.groups))))
        return np.where(self.scene.paces[:, None] > 0, moved - (moved.min(axis=0) + moved.max(axis=0)) / 2, 0.0)

    def _within(self, limit_m: float, wishes: Floats) -> Floats | None:
        """Attempt the limit from these wishes, then from the contraction, which spares long chains a slow descent."""
        if (legs := self._attempt(wishes, limit_m)) is not None:
            return legs
        if limit_m <= (needed_m := self._limit_of(self._contracted)):
            return None
        # Rising together turns legs that would run along one line into a fan; swerving together gets past a polygon.
        shifts = [
            (0.0, 0.0, 1.0 if self.scene.separation_m else 0.0),
            *(SWERVES if len(self.scene.zones.corners) else ()),
        ]
        spare_m = math.sqrt(limit_m * limit_m - needed_m * needed_m)
        for shift in shifts:
            wishes = self._contracted + np.outer(spare_m * self.scene.paces, shift)
            if (legs := self._attempt(wishes, limit_m, RETRIES if shift is shifts[0] else 0)) is not None:
                break
        return legs

    def _attempt(self, wishes: Floats, limit_m: float, retries: int = RETRIES) -> Floats | None:
        """Legs within the limit that meet every constraint, if any are found. `wishes` keeps the progress made."""
        scene, survivors = self.scene, len(self.scene.groups)
        legs, handicaps = wishes.copy(), np.zeros(survivors)
        watched: Ints = np.zeros((0, 2), np.int64)
        least, stalls = math.inf, 0
        for _ in range(ROUNDS):
            if (needed := self._links(legs, limit_m, handicaps)) is None:
                break
            self._round += 1
            faults = relax(scene, wishes, legs, needed, watched, limit_m, self._round << 32)
            stuck = np.flatnonzero(faults[:survivors])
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
                if (retries := retries - 1) < 0:
                    break
                # Send the stuck UAVs home and make them unlikelier bridges, so that the next links differ.
                wishes[stuck] = legs[stuck] = 0.0
                handicaps[stuck] += [uniform(self._round, row) for row in stuck.tolist()]
                least, stalls = math.inf, 0
        return None
