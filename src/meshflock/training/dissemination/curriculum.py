"""The episodes of one round of training."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from meshflock.dissemination.episodes import Case
from meshflock.dissemination.local import TOLD_ROWS
from meshflock.dissemination.payloads import Payload
from meshflock.training.dissemination.cases import SPEED_M_S, paper_case, varied_case

_MIX: list[tuple[Payload, range, range, float, int]] = [
    # payload, UAVs, packets, share of the episodes, rows a frame
    ("bundle", range(18, 23), range(5, 16), 0.55, TOLD_ROWS),
    ("bundle", range(3, 29), range(1, 13), 0.2, TOLD_ROWS),
    ("bundle", range(29, 56), range(1, 13), 0.08, TOLD_ROWS),
    ("bundle", range(56, 101), range(2, 9), 0.016, TOLD_ROWS),
    ("coded", range(8, 29), range(2, 13), 0.1, TOLD_ROWS),
    ("coded", range(29, 81), range(2, 9), 0.024, TOLD_ROWS),
    ("coded", range(3, 31), range(4, 25), 0.03, 1),  # as in a mission, where data frames have no room for more
]


class Batch(NamedTuple):
    """The arguments of Episodes, which itself cannot be sent to a worker."""

    cases: Sequence[Case]
    payload: Payload
    speed_m_s: float
    told_rows: int = TOLD_ROWS


def round_of(draws: np.random.Generator, episodes: int, varied: bool) -> Iterator[Batch]:
    """Batches of all kinds, or else only of the paper's 20 moving UAVs with 10 packets."""
    if not varied:
        cases = [paper_case("training", number, 20, 10) for number in draws.integers(2**62, size=episodes)]
        yield Batch(cases, "bundle", SPEED_M_S)
        return
    for payload, sizes, counts, share, rows in _MIX:
        uavs, packets, speed_m_s = int(draws.choice(sizes)), int(draws.choice(counts)), draws.choice([0, 0, 0, 3, 20])
        numbers = draws.integers(2**62, size=math.ceil(share * episodes))
        yield Batch([varied_case("training", number, uavs, packets) for number in numbers], payload, speed_m_s, rows)
