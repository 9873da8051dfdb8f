"""Baselines that choose a heading at every step: HERO, CEN, SIDR and MORPHICA."""

import numpy as np

from meshflock.core.arrays import Floats, Ints
from meshflock.core.graph import links
from meshflock.core.motion import lengths
from meshflock.healing.baselines.flight import Incident, Steer

HERO_LOCAL_SHARE = 0.8
MORPHICA_REST_SHARE = 100 / 120  # of the range: neighbours nearer than this have slack to spread into


def _unit(vectors: Floats) -> Floats:
    return vectors / np.maximum(lengths(vectors), 1e-12)[..., None]


def _means(values: Floats, labels: Ints, count: int) -> Floats:
    """For each label from 0 to count - 1, the mean of its rows, or zero if it has none."""
    sums = np.column_stack([np.bincount(labels, column, count) for column in values.T])
    return sums / np.maximum(np.bincount(labels, minlength=count), 1)[:, None]


def _neighbours(places: Floats, range_m: float) -> tuple[Ints, Ints]:
    """Each link from both ends."""
    first, second = links(places, range_m).T
    return np.concatenate([first, second]), np.concatenate([second, first])


def cen(incident: Incident) -> Steer:
    """Everyone heads for the survivors' mean."""
    return lambda places, _: places + incident.step_m * _unit(places.mean(axis=0) - places)


def sidr(incident: Incident) -> Steer:
    """Each cluster moves as one body, its centroid towards the centre of the airspace."""

    def steer(places: Floats, labels: Ints) -> Floats:
        return places + incident.step_m * _unit(incident.centre - _means(places, labels, len(places)))[labels]

    return steer


def hero(incident: Incident) -> Steer:
    """UAVs fill the places of their lost neighbours and the others follow, with a weak pull to the survivors' mean."""
    alive, count = ~incident.lost, len(incident.positions)
    own, other = _neighbours(incident.positions, incident.range_m)
    gone = incident.lost[other]
    holes = _means(incident.positions[other[gone]], own[gone], count)[alive]
    filling = np.bincount(own[gone], minlength=count)[alive] > 0
    moves = np.zeros_like(incident.positions)

    def steer(places: Floats, _: Ints) -> Floats:
        # One that has reached its hole follows from then on, or it would stay tied there.
        filling[lengths(holes - places) <= incident.step_m] = False
        local = np.where(filling[:, None], holes - places, _means(moves[other], own, count)[alive])
        heading = HERO_LOCAL_SHARE * _unit(local) + (1 - HERO_LOCAL_SHARE) * _unit(places.mean(axis=0) - places)
        moves[alive] = incident.step_m * _unit(heading)
        return places + moves[alive]

    return steer


def morphica(incident: Incident) -> Steer:
    """Clusters retract to the centre, each led by its innermost UAV, while their rims spread into free space."""

    def saturated(vectors: Floats) -> Floats:
        return vectors * (incident.range_m / np.maximum(lengths(vectors), incident.range_m))[:, None]

    def steer(places: Floats, labels: Ints) -> Floats:
        inwards, sizes = incident.centre - places, np.bincount(labels)
        depths, first = lengths(inwards), np.cumsum(sizes) - sizes
        by_depth = np.lexsort((depths, labels))
        medians = (depths[by_depth[first + (sizes - 1) // 2]] + depths[by_depth[first + sizes // 2]]) / 2
        pulls = _means(inwards, labels, len(sizes))
        retraction = np.minimum(medians / np.maximum(lengths(pulls), 1e-12), 1.0)[:, None] * saturated(pulls)
        forces = retraction[labels] + _spreading(places, incident.range_m)
        leaders = by_depth[first]
        forces[leaders] += (sizes / len(incident.positions))[:, None] * saturated(inwards[leaders])
        return places + incident.step_m * _unit(forces)

    return steer


def _spreading(places: Floats, range_m: float) -> Floats:
    """For a UAV whose near neighbours all lie to one side, a level push into the widest gap between them."""
    forces, rest_m = np.zeros_like(places), MORPHICA_REST_SHARE * range_m
    own, other = _neighbours(places, rest_m * (1 - 1e-4))
    offsets = places[other] - places[own]
    slacks, bearings = 1 - lengths(offsets) / rest_m, np.arctan2(offsets[:, 1], offsets[:, 0])
    rows, counts = np.unique(own, return_counts=True)
    first, last = np.cumsum(counts) - counts, np.cumsum(counts) - 1

    by_bearing = np.lexsort((bearings, own))
    own, bearings, slacks = own[by_bearing], bearings[by_bearing], slacks[by_bearing]
    gaps = np.roll(bearings, -1) - bearings
    gaps[last] = bearings[first] + 2 * np.pi - bearings[last]
    widest = np.lexsort((gaps, own))[last]
    gates, bisectors = np.clip(gaps[widest] / np.pi - 1, 0.0, 1.0), bearings[widest] + gaps[widest] / 2

    nearest = np.lexsort((-slacks, own))[np.arange(len(own)) - np.repeat(first, counts) < 3]
    slack = np.bincount(own[nearest], slacks[nearest], len(places))[rows] / np.minimum(counts, 3)
    strengths = range_m * gates * slack * (gates >= 0.01) * (counts >= 2)
    forces[rows, 0], forces[rows, 1] = strengths * np.cos(bisectors), strengths * np.sin(bisectors)
    return forces
