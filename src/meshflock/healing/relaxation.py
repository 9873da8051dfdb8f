"""The direct planner's inner loops: choose a tree of links, then project the legs onto each constraint in turn.

Legs are held twice. `wishes` are continuous and take the corrections; `legs` are the wishes rounded to the
resolution, and every constraint is judged on them. So a sweep that finds nothing to correct has proved the rounded
plan, and no slack is set aside for rounding. Survivors are the first rows; the rest are obstacles.
"""

from typing import NamedTuple

import numpy as np

from meshflock.core.arrays import Bools, Floats, Ints
from meshflock.core.compiled import compiled
from meshflock.core.draws import uniform
from meshflock.core.graph import in_range, spanning_tree
from meshflock.safety.geometry import TOLERANCE_M, Vector, along, at, closest_approach, dot, excursion, minus, norm

ZERO = (0.0, 0.0, 0.0)
# Half the checker's tolerance, which leaves room for the rounding in start + leg - start.
SLACK_M = TOLERANCE_M / 2
SWEEPS = 40
# Over-relaxation: the share by which a pull overshoots, and the multiple of its fault by which a pair is pushed.
OVER_PULL = 0.8
OVER_PUSH = 1.3
SIDESTEP = 0.1
HALVINGS = 16


class Scene(NamedTuple):
    """A problem as compiled code takes it."""

    starts: Floats
    free: Bools
    lowest: Floats
    """The least and greatest climb of each row, already whole multiples of the resolution."""
    highest: Floats
    fence: Floats
    survivors: int
    goal_m: float
    separation_m: float
    resolution_m: float


@compiled
def link_tree(scene: Scene, legs: Floats, limit_m: float, handicaps: Floats) -> Ints:
    """The survivors' shortest tree at their targets, among the links that flights up to the limit could make.

    This is Prim's algorithm, with a link that is still open counted as longer by its ends' handicaps. The result
    has no rows if those links cannot span the survivors.
    """
    starts, free, goal = scene.starts, scene.free, scene.goal_m
    size = scene.survivors - 1
    tree = np.empty((size, 2), np.int64)
    outside, parent = np.empty(size, np.int64), np.empty(size, np.int64)
    x, y, z, nearest = np.empty(size), np.empty(size), np.empty(size), np.empty(size)
    for k in range(size):
        outside[k], parent[k], nearest[k] = k + 1, 0, np.inf
        x[k], y[k], z[k] = along(at(starts, k + 1), at(legs, k + 1), 1.0)
    newest = 0
    for edge in range(size):
        last, best, least = size - edge - 1, 0, np.inf
        here = along(at(starts, newest), at(legs, newest), 1.0)
        for k in range(last + 1):
            gap = minus(here, (x[k], y[k], z[k]))
            weight = dot(gap, gap)
            if weight < nearest[k]:
                if not in_range(weight, goal):
                    other = outside[k]
                    apart = minus(at(starts, newest), at(starts, other))
                    possible = in_range(dot(apart, apart), goal + limit_m * (free[newest] + free[other]))
                    weight = weight * (1.0 + handicaps[newest] + handicaps[other]) if possible else np.inf
                if weight < nearest[k]:
                    nearest[k], parent[k] = weight, newest
            if nearest[k] < least:
                best, least = k, nearest[k]
        if least == np.inf:
            return tree[:0]
        newest = outside[best]
        tree[edge, 0], tree[edge, 1] = parent[best], newest
        outside[best], parent[best], nearest[best] = outside[last], parent[last], nearest[last]
        x[best], y[best], z[best] = x[last], y[last], z[last]
    return tree


@compiled
def contraction(scene: Scene) -> Floats:
    """Legs that close each open link of the shortest tree by moving everything beyond it as one body."""
    legs = np.zeros_like(scene.starts)
    tree, spans = spanning_tree(scene.starts[: scene.survivors])
    for edge in range(len(tree)):
        parent, child = tree[edge, 0], tree[edge, 1]
        inwards = minus(at(scene.starts, parent), at(scene.starts, child))
        share = 0.0 if spans[edge] <= scene.goal_m else 1.0 - (scene.goal_m - 2.0 * scene.resolution_m) / spans[edge]
        legs[child, 0], legs[child, 1], legs[child, 2] = along(at(legs, parent), inwards, share)
    return legs


@compiled
def _rounded(leg: Vector, step: float) -> Vector:
    if step == 0.0:
        return leg
    return np.rint(leg[0] / step) * step, np.rint(leg[1] / step) * step, np.rint(leg[2] / step) * step


@compiled
def _wobble(key: int) -> Vector:
    return uniform(key, 0) - 0.5, uniform(key, 1) - 0.5, uniform(key, 2) - 0.5


@compiled
def relax(scene: Scene, wishes: Floats, legs: Floats, tree: Ints, pairs: Ints, limit_m: float, key: int) -> Floats:
    """Correct the legs in place for the tree's links, the pairs' separation, the fence, the band and the limit.

    Returns the metres of fault that the last sweep found at each row: all zero once these constraints hold.
    """
    starts, free, lowest, highest, fence, survivors, goal, separation, resolution = scene
    # Each correction goes a little further than it must, so that the sweeps end instead of converging for ever.
    extra = 1e-4 * min(limit_m, goal) + 0.3 * resolution

    def move(row: int, direction: Vector, amount: float) -> None:
        if free[row]:
            x, y, z = along(at(wishes, row), direction, amount)
            wish = (x, y, min(max(z, lowest[row]), highest[row]))
            if dot(wish, wish) > limit_m * limit_m:
                wish = along(ZERO, wish, limit_m / norm(wish))
            wishes[row, 0], wishes[row, 1], wishes[row, 2] = wish
            legs[row, 0], legs[row, 1], legs[row, 2] = _rounded(wish, resolution)

    for row in range(survivors):
        move(row, ZERO, 0.0)
    faults = np.zeros(len(starts))
    for sweep in range(SWEEPS):
        faults[:] = 0.0
        settled = True
        for k in range(len(tree)):
            edge = k if sweep % 2 else len(tree) - 1 - k
            i, j = tree[edge, 0], tree[edge, 1]
            gap = minus(along(at(starts, j), at(legs, j), 1.0), along(at(starts, i), at(legs, i), 1.0))
            if not in_range(dot(gap, gap), goal):
                length = norm(gap)
                faults[i] += length - goal
                faults[j] += length - goal
                settled = False
                pull = (length - goal + min(length - goal, goal) * OVER_PULL + extra) / (length * (free[i] + free[j]))
                move(i, gap, pull)
                move(j, gap, -pull)

        for k in range(len(pairs)):
            i, j = pairs[k, 0], pairs[k, 1]
            offset = minus(at(starts, i), at(starts, j))
            s, t, gap = closest_approach(offset, at(legs, i), at(legs, j))
            apart, distance = norm(offset), norm(gap)
            if distance >= min(separation, apart) - SLACK_M:
                continue
            faults[i] += min(separation, apart) - distance
            faults[j] += min(separation, apart) - distance
            settled = False
            if apart <= separation + TOLERANCE_M:
                # With no distance to spare, the rule is exactly that neither leg leans towards the other UAV.
                move(i, offset, max(-dot(at(legs, i), offset), 0.0) / (apart * apart))
                move(j, offset, min(-dot(at(legs, j), offset), 0.0) / (apart * apart))
                continue
            # A random lean tips legs that meet head on, or lie in one plane, into passing beside each other.
            away = along(gap, _wobble(key + sweep // 8 * len(pairs) + k), SIDESTEP * max(distance, TOLERANCE_M))
            push = (OVER_PUSH * (separation - distance) + extra) / (norm(away) * (s * s + t * t))
            move(i, away, push * s)
            move(j, away, -push * t)

        for row in range(survivors if len(fence) else 0):
            if at(legs, row) != ZERO:
                fraction, step = excursion(fence, at(starts, row), at(legs, row))
                if fraction >= 0.0:
                    faults[row] += norm(step)
                    settled = False
                    move(row, step, 2.0 / fraction + extra / norm(step))
        if settled:
            break
    return faults


@compiled
def pull_back(scene: Scene, legs: Floats, tree: Ints) -> Floats:
    """The legs, each in turn shortened as far as its links in the tree allow."""
    starts, shorter = scene.starts, legs.copy()
    # Each row's edges as a linked list, where entry 2 * edge + side stands for the edge's other end.
    first, following = np.full(len(starts), -1), np.empty(tree.size, np.int64)
    for entry in range(tree.size):
        row = tree[entry // 2, 1 - entry % 2]
        following[entry], first[row] = first[row], entry
    for row in range(scene.survivors):
        leg = at(legs, row)
        low, high, share = 0.0, 1.0, 0.0
        for _ in range(HALVINGS if scene.free[row] and leg != ZERO else 0):
            trial = _rounded(along(ZERO, leg, share), scene.resolution_m)
            target, entry = along(at(starts, row), trial, 1.0), first[row]
            while entry >= 0:
                other = tree[entry // 2, entry % 2]
                gap = minus(target, along(at(starts, other), at(shorter, other), 1.0))
                if not in_range(dot(gap, gap), scene.goal_m):
                    break
                entry = following[entry]
            if entry < 0:
                high = share
                shorter[row, 0], shorter[row, 1], shorter[row, 2] = trial
            else:
                low = share
            share = (low + high) / 2
    return shorter
