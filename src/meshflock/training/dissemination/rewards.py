"""The paper's reward (its equation 14), and the advantages that follow from it."""

import numpy as np

from meshflock.core.arrays import Floats, Ints

MOST_SLOTS = 200
"""A training episode is cut off here."""
_DISCOUNT, _TRACE = 0.99, 0.8


def rewards(before: Ints, after: Ints, everything: int) -> Floats:
    """From the packets that each swarm held before and after a step. The step that completes pays 1 more."""
    return np.asarray(np.where(after > before, after - before, -1) / everything + (after == everything))


def advantages(paid: Floats, values: Floats, last: float) -> Floats:
    """Generalised advantage estimates for one episode. `last` is the value after it: 0 unless it was cut off."""
    result: Floats = paid + _DISCOUNT * np.append(values[1:], last) - values
    for step in range(len(result) - 2, -1, -1):
        result[step] += _DISCOUNT * _TRACE * result[step + 1]
    return result
