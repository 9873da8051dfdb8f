"""The direct planner's inner loops, which project the legs onto each constraint in turn.

Legs are held twice. `wishes` are continuous and take the corrections; `legs` are the wishes rounded to the
resolution, and every constraint is judged on them. So a sweep that finds nothing to correct has proved the rounded
plan, and no slack is set aside for rounding.
"""

import numpy as np

from meshflock.core.arrays import Floats, Ints
from meshflock.core.compiled import compiled
from meshflock.core.draws import uniform
from meshflock.core.graph import in_range
from meshflock.healing.scene import Scene
from meshflock.safety.geometry import TOLERANCE_M, Vector, along, at, closest_approach, dot, minus, norm, trespass

ZERO = (0.0, 0.0, 0.0)
# Half the checker's tolerance, which leaves room for the rounding in start + leg - start.
SLACK_M = TOLERANCE_M / 2
SWEEPS = 40
# Over-relaxation: the share by which a pull overshoots, and the multiple of its fault by which a pair is pushed.
OVER_PULL = 0.8
OVER_PUSH = 1.3
SIDESTEP = 0.1
HALVINGS = 16


@compiled
def contraction(scene: Scene, tree: Ints) -> Floats:
    """Legs that close each open link of the tree by moving everything beyond it as one body."""
    legs = np.zeros_like(scene.starts)
    for edge in range(len(tree)):
        parent, child = tree[edge, 0], tree[edge, 1]
        inwards = minus(at(scene.starts, parent), at(scene.starts, child))
        span, goal = norm(inwards), min(scene.goals[parent], scene.goals[child])
        share = 0.0 if span <= goal else 1.0 - (goal - 2.0 * scene.resolution_m) / span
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
def relax(scene: Scene, wishes: Floats, legs: Floats, needed: Ints, pairs: Ints, limit_m: float, key: int) -> Floats:
    """Correct the legs in place for the needed links, the pairs' separation, the polygons, the band and the limit.

    Returns the metres of fault that the last sweep found at each row: all zero once these constraints hold.
    """
    starts, paces, goals, groups, lowest, highest, zones, separation, resolution = scene
    # Each correction goes a little further than it must, so that the sweeps end instead of converging for ever.
    extra = 1e-4 * min(limit_m, goals[0]) + 0.3 * resolution

    def move(row: int, direction: Vector, amount: float) -> None:
        if paces[row]:
            x, y, z = along(at(wishes, row), direction, amount)
            wish = (x, y, min(max(z, lowest[row]), highest[row]))
            furthest = limit_m * paces[row]
            if dot(wish, wish) > furthest * furthest:
                wish = along(ZERO, wish, furthest / norm(wish))
            wishes[row, 0], wishes[row, 1], wishes[row, 2] = wish
            legs[row, 0], legs[row, 1], legs[row, 2] = _rounded(wish, resolution)

    for row in range(len(groups)):
        move(row, ZERO, 0.0)
    faults = np.zeros(len(starts))
    for sweep in range(SWEEPS):
        faults[:] = 0.0
        settled = True
        for k in range(len(needed)):
            edge = k if sweep % 2 else len(needed) - 1 - k
            i, j = needed[edge, 0], needed[edge, 1]
            goal = min(goals[i], goals[j])
            gap = minus(along(at(starts, j), at(legs, j), 1.0), along(at(starts, i), at(legs, i), 1.0))
            if not in_range(dot(gap, gap), goal):
                length = norm(gap)
                faults[i] += length - goal
                faults[j] += length - goal
                settled = False
                pull = (length - goal + min(length - goal, goal) * OVER_PULL + extra) / (length * (paces[i] + paces[j]))
                move(i, gap, pull * paces[i])
                move(j, gap, -pull * paces[j])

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

        for row in range(len(groups) if len(zones.corners) else 0):
            if at(legs, row) != ZERO:
                zone, fraction, step = trespass(zones, at(starts, row), at(legs, row))
                if zone >= 0:
                    faults[row] += norm(step)
                    settled = False
                    move(row, step, 2.0 / fraction + extra / norm(step))
        if settled:
            break
    return faults


@compiled
def pull_back(scene: Scene, legs: Floats, needed: Ints) -> Floats:
    """The legs, each in turn shortened as far as its needed links allow."""
    starts, shorter = scene.starts, legs.copy()
    # Each row's edges as a linked list, where entry 2 * edge + side stands for the edge's other end.
    first, following = np.full(len(starts), -1), np.empty(needed.size, np.int64)
    for entry in range(needed.size):
        row = needed[entry // 2, 1 - entry % 2]
        following[entry], first[row] = first[row], entry
    for row in range(len(scene.groups)):
        leg = at(legs, row)
        low, high, share = 0.0, 1.0, 0.0
        for _ in range(HALVINGS if scene.paces[row] and leg != ZERO else 0):
            trial = _rounded(along(ZERO, leg, share), scene.resolution_m)
            target, entry = along(at(starts, row), trial, 1.0), first[row]
            while entry >= 0:
                other = needed[entry // 2, entry % 2]
                gap = minus(target, along(at(starts, other), at(shorter, other), 1.0))
                if not in_range(dot(gap, gap), min(scene.goals[row], scene.goals[other])):
                    break
                entry = following[entry]
            if entry < 0:
                high = share
                shorter[row, 0], shorter[row, 1], shorter[row, 2] = trial
            else:
                low = share
            share = (low + high) / 2
    return shorter
