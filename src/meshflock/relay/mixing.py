"""Averaging with neighbours (eq. 15), and how fast a flight makes that converge."""

import math
from typing import NamedTuple

import numpy as np

from meshflock.core.arrays import Bools, Floats, Ints, Singles
from meshflock.core.compiled import compiled
from meshflock.radio.learning_links import LearningLinks

CARRIED_SHARE = 2 / 3
"""The most of its model that a device swaps for a carried one in a round."""


class Census(NamedTuple):
    """For each of some nodes: how many devices and carriers it heard in a round, and whether it is a carrier itself."""

    devices: Ints
    carriers: Ints
    carries: Bools


def link_weights(linked: Bools, own: Census, theirs: Census, mass: float) -> Floats:
    """What each row takes of each column's model. Between devices these are the Metropolis-Hastings weights.

    A carrier takes from a device what that takes from it, over its mass. So the mean in which a carrier counts as
    `mass` devices is kept.
    """
    i, j = np.divmod(np.flatnonzero(linked), linked.shape[1])
    taken = 1 / (1 + np.maximum(own.devices[i], theirs.devices[j]))
    if mass:
        taken *= 1 - CARRIED_SHARE * (own.carriers[i] + theirs.carriers[j] > 0)  # so that no row sums to over 1
        in_the_air = own.carries[i]
        hearers = np.where(in_the_air, own.devices[i], theirs.devices[j])
        carriers = np.maximum(np.where(in_the_air, theirs.carriers[j], own.carriers[i]), 1)
        share = np.minimum(CARRIED_SHARE, mass / (mass + hearers)) / carriers
        taken = np.select([in_the_air, theirs.carries[j]], [share / mass, share], taken)
    weights = np.zeros(linked.shape)
    weights[i, j] = taken
    return weights


def mixing_weights(linked: Bools, air: Bools, mass: float) -> Floats:
    """Among all devices, followed by the carriers that `air` has a row for. The diagonal is left at zero."""
    count = len(linked)
    if len(air):
        linked = np.block([[linked, air.T], [air, np.zeros((len(air),) * 2, np.bool_)]])
    census = Census(linked[:, :count].sum(axis=1), linked[:, count:].sum(axis=1), np.arange(len(linked)) >= count)
    return link_weights(linked, census, census, mass)


def moves(weights: Floats, values: Floats) -> Floats:
    """What a round of averaging adds to each row."""
    return np.asarray(weights @ values - weights.sum(axis=1, keepdims=True) * values)


@compiled
def _pull(move: Singles, mine: Singles, others: Singles, rows: Ints, weights: Singles, start: int) -> None:
    """Four others in a pass, which is twice as fast as one."""
    one, two, three, four = (
        others[rows[0], start:],
        others[rows[1], start:],
        others[rows[2], start:],
        others[rows[3], start:],
    )
    a, b, c, d = weights[0], weights[1], weights[2], weights[3]
    for k in range(len(move)):
        own = mine[k]
        move[k] += a * (one[k] - own) + b * (two[k] - own) + c * (three[k] - own) + d * (four[k] - own)


@compiled
def mix_models(
    models: Singles, drifts: Singles, gain: float, others: Singles, weights: Floats, heard: Bools, chunk_size: int
) -> None:
    """Move each row of `models` towards the `others` by its row of `weights`, and add `gain` of that move to its drift.

    Row i has chunk c of `others[j]` if `heard[i, j, c]`, or if `heard` is empty; its own model stands in for a chunk
    that it missed. `others` may be `models` itself.
    """
    rows, columns = np.nonzero(weights)
    ends, share = np.searchsorted(rows, np.arange(len(models) + 1)), np.float32(gain)
    moves = np.empty((len(models), chunk_size), np.float32)
    sources, pulls = np.empty(len(others) + 3, np.int64), np.empty(len(others) + 3, np.float32)
    for chunk, start in enumerate(range(0, models.shape[1], chunk_size)):
        size = min(chunk_size, models.shape[1] - start)
        for row in range(len(models)):
            count = 0
            for other in columns[ends[row] : ends[row + 1]]:
                if not len(heard) or heard[row, other, chunk]:
                    sources[count], pulls[count] = other, weights[row, other]
                    count += 1
            move = moves[row, :size]
            move[:], sources[count : count + 3], pulls[count : count + 3] = 0, sources[0], 0
            for first in range(0, count, 4):
                _pull(move, models[row, start:], others, sources[first:], pulls[first:], start)
        for row in range(len(models)):
            move, mine, drift = moves[row], models[row, start:], drifts[row, start:]
            for k in range(size):
                mine[k] += move[k]
            if gain:
                for k in range(size):
                    drift[k] += share * move[k]


def consensus_error(models: Singles) -> float:
    """The root mean square distance of a parameter from its mean. Eq. 21 divides outside the root."""
    return float(np.sqrt(models.var(axis=0, dtype=np.float64).mean()))


def mixing_rate(links: LearningLinks, track: Floats, seed: int) -> float:
    """The mean of -ln of the factor by which a round shrinks the worst disagreement, with the channel drawn."""
    count, shrunk = len(links.devices), 0.0
    product = np.eye(count) - 1 / count
    for number, relays in enumerate(track):
        linked, air = links.draw(seed, number, relays)
        product += moves(mixing_weights(linked, air[:0], 0.0), product)
        product -= product.mean(axis=0)
        if (norm := float(np.linalg.norm(product))) == 0:
            return math.inf
        product, shrunk = product / norm, shrunk + math.log(norm)
    return max(-(shrunk + math.log(np.linalg.norm(product, 2))) / len(track), 0.0)
