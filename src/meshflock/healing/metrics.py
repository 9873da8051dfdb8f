"""How well a healing kept the swarm spread out, and what it had to send."""

import math
from typing import NamedTuple

import numpy as np

from meshflock.core.arrays import Bools, Floats
from meshflock.core.graph import links

ID_BYTES = 2
POSITION_BYTES = 12


def dispersion(places: Floats, box: Floats, cell_m: float) -> float:
    """The entropy of the UAVs' spread over level cells of the box: 0 if all share a cell, 1 if none crowd."""
    shape = np.maximum(np.ceil((box[1, :2] - box[0, :2]) / cell_m), 1).astype(np.int64)
    inside = places[:, :2].clip(box[0, :2], box[1, :2])
    counts = np.histogramdd(inside, tuple(shape), box[:, :2].T.tolist())[0]
    shares = counts[counts > 0] / len(places)
    return float(-(shares * np.log(shares)).sum() / math.log(max(min(len(places), counts.size), 2)))


class Traffic(NamedTuple):
    """Payload alone, with a broadcast counted once."""

    rounds: int
    size_bytes: int


def order_traffic(positions: Floats, lost: Bools, range_m: float, weights: bytes) -> Traffic:
    """Survivors report their own id and their lost neighbours'; the station sends the lost ids and any weights."""
    pairs = links(positions, range_m)
    broken = pairs[lost[pairs].sum(axis=1) == 1]
    reporters = np.unique(broken[~lost[broken]])
    return Traffic(1, ID_BYTES * (len(reporters) + len(broken) + int(lost.sum())) + len(weights))


def target_traffic(survivors: int) -> Traffic:
    """Each survivor sends its position and is sent its target."""
    return Traffic(1, 2 * survivors * (ID_BYTES + POSITION_BYTES))


def steering_traffic(survivors: int, steps: int) -> Traffic:
    """Each survivor sends its position at every step."""
    return Traffic(steps, steps * survivors * (ID_BYTES + POSITION_BYTES))
