"""Decentralized SGD: a local gradient step (eq. 14), then an average with the neighbours heard (eq. 15)."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from meshflock.core.arrays import Bools, Ints, Singles
from meshflock.core.compiled import compiled
from meshflock.relay.data import Examples
from meshflock.relay.network import gradients

FIRST_STEP_SIZE = 0.5
STEP_DECAY = 0.995


def local_step(models: Singles, local: Examples, round_number: int) -> Singles:
    return models - np.float32(FIRST_STEP_SIZE * STEP_DECAY**round_number) * gradients(models, local)


@compiled
def mix_models(own: Singles, others: Singles, heard: Bools, degrees: Ints, chunk_size: int) -> Singles:
    """The Metropolis-Hastings average.

    Device i heard chunk c of `others[j]` if `heard[i, j, c]`; its own model stands in for a chunk that it missed.
    `degrees[i, j]` is the larger of the two devices' neighbour counts.
    """
    mixed = own.copy()
    for device in range(len(own)):
        for other in range(len(others)):
            weight = np.float32(1.0 / (1 + degrees[device, other]))
            for chunk in range(heard.shape[2]):
                if heard[device, other, chunk]:
                    span = slice(chunk * chunk_size, (chunk + 1) * chunk_size)
                    result, mine, theirs = mixed[device, span], own[device, span], others[other, span]
                    for k in range(len(result)):
                        result[k] += weight * (theirs[k] - mine[k])
    return mixed


def groups(linked: Bools) -> list[Ints]:
    """The sets of devices that these links join."""
    count, label = connected_components(linked, directed=False)
    return [np.flatnonzero(label == group) for group in range(count)]
