"""Baselines that choose a heading at every step: HERO, CEN, SIDR and MORPHICA."""

import numpy as np

from meshflock.core.arrays import Bools, Floats, Ints
from meshflock.core.compiled import compiled
from meshflock.core.graph import links, squared_distance
from meshflock.healing.baselines.flight import Incident, Steer

# Both did best on the cases kept for tuning. The public code has 0.8 and 100 / 120.
HERO_LOCAL_SHARE = 0.2
MORPHICA_REST_SHARE = 0.92  # of the range: neighbours nearer than this have slack to spread into
_TINY = 1e-12


@compiled
def _lengths(vectors: Floats) -> Floats:
    found = np.empty(len(vectors))
    for row in range(len(vectors)):
        found[row] = np.sqrt(vectors[row, 0] ** 2 + vectors[row, 1] ** 2 + vectors[row, 2] ** 2)
    return found


@compiled
def _shrunk(vectors: Floats, least: float) -> Floats:
    """Each over its length, or over `least` if that is more."""
    found = vectors.copy()
    for row, length in enumerate(_lengths(vectors)):
        for axis in range(3):
            found[row, axis] /= max(length, least)
    return found


@compiled
def _means(values: Floats, rows: Ints, labels: Ints, count: int) -> Floats:
    """For each label from 0 to count - 1, the mean of the rows that are paired with it, or zero if none is."""
    means, sizes = np.zeros((count, 3)), np.bincount(labels, minlength=count)
    for pair, label in enumerate(labels):
        for axis in range(3):
            means[label, axis] += values[rows[pair], axis]
    for label in range(count):
        for axis in range(3):
            means[label, axis] /= max(sizes[label], 1)
    return means


@compiled
def _centroids(values: Floats, labels: Ints) -> Floats:
    return _means(values, np.arange(len(values)), labels, labels.max() + 1)


@compiled
def _to_the_mean(places: Floats) -> Floats:
    return _shrunk(_centroids(places, np.zeros(len(places), np.int64)) - places, _TINY)


def cen(incident: Incident) -> Steer:
    """Everyone heads for the survivors' mean."""
    return lambda places, _: places + incident.step_m * _to_the_mean(places)


def sidr(incident: Incident) -> Steer:
    """Each cluster moves as one body, its centroid towards the centre of the airspace."""
    centre = incident.centre
    return lambda places, labels: places + incident.step_m * _shrunk(centre - _centroids(places, labels), _TINY)[labels]


def hero(incident: Incident, local_share: float = HERO_LOCAL_SHARE) -> Steer:
    """UAVs fill the places of their lost neighbours and the others follow, with a pull to the survivors' mean."""
    lost, survivors = incident.lost, len(incident.starts)
    pairs, place = links(incident.positions, incident.range_m), np.cumsum(~lost) - 1
    own, other = np.concatenate([pairs, pairs[:, ::-1]]).T
    bereaved, following = ~lost[own] & lost[other], ~lost[own] & ~lost[other]
    holes = _means(incident.positions, other[bereaved], place[own[bereaved]], survivors)
    filling = np.bincount(place[own[bereaved]], minlength=survivors) > 0
    followed, followers, moves = place[other[following]], place[own[following]], np.zeros((survivors, 3))

    def steer(places: Floats, _: Ints) -> Floats:
        local = _means(moves, followed, followers, survivors)
        moves[:] = _hero_moves(places, local, holes - places, filling, local_share, incident.step_m)
        return places + moves

    return steer


@compiled
def _hero_moves(places: Floats, local: Floats, to_holes: Floats, filling: Bools, share: float, step_m: float) -> Floats:
    for row, left_m in enumerate(_lengths(to_holes)):
        # One that has reached its hole follows from then on, or it would stay tied there.
        filling[row] &= left_m > step_m
        if filling[row]:
            for axis in range(3):
                local[row, axis] = to_holes[row, axis]
    return step_m * _shrunk(share * _shrunk(local, _TINY) + (1 - share) * _to_the_mean(places), _TINY)


def morphica(incident: Incident, rest_share: float = MORPHICA_REST_SHARE) -> Steer:
    """Clusters retract to the centre, each led by its innermost UAV, while their rims spread into free space."""
    centre, range_m = incident.centre, float(incident.range_m)

    def steer(places: Floats, labels: Ints) -> Floats:
        forces = _retraction(centre - places, labels, range_m, len(incident.positions))
        return places + incident.step_m * _shrunk(forces + _spreading(places, rest_share * range_m), _TINY)

    return steer


@compiled
def _retraction(inwards: Floats, labels: Ints, range_m: float, uavs: int) -> Floats:
    """In ranges: each cluster's pull to the centre, and one more on its innermost UAV."""
    depths, pulls, forces = _lengths(inwards), _centroids(inwards, labels), np.empty_like(inwards)
    leading, retracting, distances = _shrunk(inwards, range_m), _shrunk(pulls, range_m), _lengths(pulls)
    for label in range(len(pulls)):
        members = np.flatnonzero(labels == label)
        weight = min(float(np.median(depths[members])) / max(distances[label], _TINY), 1.0)
        leader = members[depths[members].argmin()]
        for axis in range(3):
            for member in members:
                forces[member, axis] = weight * retracting[label, axis]
            forces[leader, axis] += len(members) / uavs * leading[leader, axis]
    return forces


@compiled
def _spreading(places: Floats, rest_m: float) -> Floats:
    """In ranges: for a UAV whose near neighbours all lie to one side, a level push into the gap that they leave."""
    count = len(places)
    # Bearings count from the first neighbour's, so that those within a half circle never wrap round.
    first, least, most = np.zeros(count), np.zeros(count), np.zeros(count)
    neighbours, slacks, forces = np.zeros(count, np.int64), np.zeros((count, 3)), np.zeros_like(places)
    for pair in links(places, rest_m * (1 - 1e-4)):
        for own, other in (pair[0], pair[1]), (pair[1], pair[0]):
            if most[own] - least[own] < np.pi:
                bearing = np.arctan2(places[other, 1] - places[own, 1], places[other, 0] - places[own, 0])
                if not neighbours[own]:
                    first[own] = bearing
                turn = (bearing - first[own] + np.pi) % (2 * np.pi) - np.pi
                least[own], most[own], neighbours[own] = (
                    min(least[own], turn),
                    max(most[own], turn),
                    neighbours[own] + 1,
                )
                slack = 1 - np.sqrt(squared_distance(places, own, other)) / rest_m
                for rank in range(3):
                    slacks[own, rank], slack = max(slacks[own, rank], slack), min(slacks[own, rank], slack)
    for own in range(count):
        gate, away = 1 - (most[own] - least[own]) / np.pi, first[own] + (least[own] + most[own]) / 2 + np.pi
        if gate >= 0.01 and neighbours[own] >= 2:
            strength = gate * slacks[own].sum() / min(neighbours[own], 3)
            forces[own, 0], forces[own, 1] = strength * np.cos(away), strength * np.sin(away)
    return forces
