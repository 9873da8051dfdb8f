"""The five-term loss and its gradient with respect to the legs.

Every term is in square metres. They are compiled, with their gradients written out, since autograd over so many small
selections would cost more than the network does.
"""

from typing import NamedTuple

import numpy as np

from meshflock.core.arrays import Floats, Ints
from meshflock.core.compiled import compiled
from meshflock.core.graph import in_range
from meshflock.healing.addiff.survivors import Survivors
from meshflock.safety.checker import close_pairs
from meshflock.safety.geometry import TOLERANCE_M, Vector, along, at, closest_approach, dot, minus, norm, trespass

TERMS = "connectivity", "manoeuvre", "consistency", "attraction", "spacing"
STILL = (0.0, 0.0, 0.0)
CONSISTENCY, ATTRACTION, CROWDING = 1e-4, 0.01, 0.1
CROWDED = 0.25  # of a link's length


class Emphasis(NamedTuple):
    """The parts of the loss that its callers vary."""

    haste_m: float
    """The price of one metre more of the longest flight."""
    cushion_m: float
    """How far inside each limit its penalty begins."""
    thrift: float = 0.01
    """The price of any UAV's metre, against one of the longest flight."""


@compiled
def loss(survivors: Survivors, legs: Floats, tree: Ints, emphasis: Emphasis) -> tuple[Floats, Floats]:
    """The values of the `TERMS` and the gradient of their sum. `legs` has a row for each of the starts."""
    gradient, terms = np.zeros_like(legs), np.empty(5)
    terms[0] = _connectivity(survivors, legs, tree, emphasis.cushion_m, gradient)
    terms[1] = _manoeuvre(survivors.speeds, legs, emphasis.haste_m, emphasis.thrift, gradient)
    terms[2] = _consistency(survivors.links, legs, CONSISTENCY, gradient)
    terms[3] = _attraction(survivors, legs, tree, ATTRACTION * emphasis.cushion_m, gradient)
    terms[4] = _crowding(survivors, legs, CROWDING, gradient) + _intrusion(
        survivors, legs, emphasis.cushion_m, gradient
    )
    return terms, gradient


@compiled
def widest_excess_m(survivors: Survivors, legs: Floats, tree: Ints, spare_m: float) -> float:
    """Zero if every link of the tree holds, with this much to spare wherever an end has moved."""
    widest = 0.0
    for i, j in tree:
        widest = max(widest, _link(survivors, legs, i, j, spare_m)[1])
    return widest


@compiled
def flights_m(speeds: Floats, legs: Floats) -> Floats:
    """The length of each survivor's leg, a slow UAV's counted as longer."""
    flights = np.zeros(len(speeds))
    for row, speed in enumerate(speeds):
        flights[row] = norm(at(legs, row)) / speed if speed else 0.0
    return flights


@compiled
def _link(survivors: Survivors, legs: Floats, i: int, j: int, spare_m: float) -> tuple[Vector, float]:
    """The way from j to i after the flight, and the metres by which it is too long."""
    offset = along(minus(at(survivors.starts, i), at(survivors.starts, j)), minus(at(legs, i), at(legs, j)), 1.0)
    goal = min(survivors.goals[i], survivors.goals[j])
    if at(legs, i) == STILL and at(legs, j) == STILL and in_range(dot(offset, offset), goal):
        return offset, 0.0
    return offset, max(norm(offset) - goal + spare_m, 0.0)


@compiled
def _add(gradient: Floats, row: int, direction: Vector, amount: float) -> None:
    gradient[row, 0], gradient[row, 1], gradient[row, 2] = along(at(gradient, row), direction, amount)


@compiled
def _connectivity(survivors: Survivors, legs: Floats, tree: Ints, cushion_m: float, gradient: Floats) -> float:
    """The tree's links, each as a spring that pulls only while it is too long."""
    total = 0.0
    for i, j in tree:
        offset, excess = _link(survivors, legs, i, j, cushion_m)
        if excess > 0.0:
            total += excess * excess / 2
            _add(gradient, i, offset, excess / norm(offset))
            _add(gradient, j, offset, -excess / norm(offset))
    return total


@compiled
def _manoeuvre(speeds: Floats, legs: Floats, haste_m: float, thrift: float, gradient: Floats) -> float:
    """A smooth maximum of the flights, and a little of their sum."""
    flights = flights_m(speeds, legs)
    # The level above which the flights add up to the haste, or zero if they all fall short of it.
    level, before = 0.0, -1.0
    while level > before:
        above, excess = 0, -haste_m
        for flight in flights:
            if flight > level:
                above, excess = above + 1, excess + flight - level
        level, before = level + max(excess, 0.0) / max(above, 1), level
    total = haste_m * level
    for row, flight in enumerate(flights):
        if flight:
            over = max(flight - level, 0.0)
            total += over * over / 2 + thrift * haste_m * flight
            _add(gradient, row, at(legs, row), (over + thrift * haste_m) / (flight * speeds[row] ** 2))
    return total


@compiled
def _consistency(links: Ints, legs: Floats, weight: float, gradient: Floats) -> float:
    """Neighbours should fly alike."""
    total = 0.0
    for i, j in links:
        difference = minus(at(legs, i), at(legs, j))
        total += weight * dot(difference, difference) / 2
        _add(gradient, i, difference, weight)
        _add(gradient, j, difference, -weight)
    return total


@compiled
def _attraction(survivors: Survivors, legs: Floats, tree: Ints, weight_m: float, gradient: Floats) -> float:
    """The distances from the clusters that remain to the middle of them all, which is zero once there is one."""
    count = len(survivors.goals)
    cluster = np.arange(count)
    for parent, child in tree:
        if _link(survivors, legs, parent, child, 0.0)[1] == 0.0:
            cluster[child] = cluster[parent]
    sizes, sums = np.bincount(cluster), np.zeros((count, 3))
    if sizes[0] == count:
        return 0.0
    for row in range(count):
        _add(sums, cluster[row], along(at(survivors.starts, row), at(legs, row), 1.0), 1.0)
    middle = at(sums.sum(axis=0).reshape(1, 3) / count, 0)
    total, pulls, drift = 0.0, np.zeros((count, 3)), STILL
    for root, size in enumerate(sizes):
        if size:
            offset = minus(along(STILL, at(sums, root), 1.0 / size), middle)
            distance = max(norm(offset), TOLERANCE_M)
            total += weight_m * distance
            _add(pulls, root, offset, weight_m / (distance * size))
            drift = along(drift, offset, weight_m / (distance * count))
    for row in range(count):
        _add(gradient, row, minus(at(pulls, cluster[row]), drift), 1.0)
    return total


@compiled
def _crowding(survivors: Survivors, legs: Floats, weight: float, gradient: Floats) -> float:
    """Neighbours that end close together, and closer than they began, cover less ground."""
    total = 0.0
    for i, j in survivors.links:
        offset = _link(survivors, legs, i, j, 0.0)[0]
        began = norm(minus(at(survivors.starts, i), at(survivors.starts, j)))
        shortfall = min(began, CROWDED * min(survivors.goals[i], survivors.goals[j])) - norm(offset)
        if shortfall > 0.0:
            total += weight * shortfall * shortfall / 2
            push = weight * shortfall / max(norm(offset), TOLERANCE_M)
            _add(gradient, i, offset, -push)
            _add(gradient, j, offset, push)
    return total


@compiled
def _intrusion(survivors: Survivors, legs: Floats, cushion_m: float, gradient: Floats) -> float:
    """How far whole legs intrude on each other's separation, on no-fly zones, and beyond the fence."""
    starts, total = survivors.starts, 0.0
    wanted = survivors.separation_m + min(cushion_m, survivors.separation_m / 2)
    for i, j in close_pairs(starts, legs, wanted):
        offset = minus(at(starts, i), at(starts, j))
        apart = norm(offset)
        if apart <= wanted:
            # With no distance to spare, neither leg may lean towards the other UAV.
            for row, sign in ((i, -1.0), (j, 1.0)):
                lean = max(sign * dot(at(legs, row), offset) / apart, 0.0)
                total += lean * lean / 2
                _add(gradient, row, offset, sign * lean / apart)
            continue
        s, t, between = closest_approach(offset, at(legs, i), at(legs, j))
        intrusion, distance = wanted - norm(between), max(norm(between), TOLERANCE_M)
        total += intrusion * intrusion / 2
        _add(gradient, i, between, -intrusion * s / distance)
        _add(gradient, j, between, intrusion * t / distance)
    for row in range(len(survivors.goals) if len(survivors.zones.corners) else 0):
        if at(legs, row) != STILL:
            zone, fraction, way_back = trespass(survivors.zones, at(starts, row), at(legs, row))
            if zone >= 0:
                depth = norm(way_back) + cushion_m
                total += depth * depth / 2
                _add(gradient, row, way_back, -depth * fraction / norm(way_back))
    return total
