"""A short schedule that takes a packet from every UAV to every other, if a frame carries all that its sender holds.

It pretends that each UAV holds one packet of its own, so it needs no knowledge of who really holds what.
"""

import numpy as np

from meshflock.core.arrays import Bools, Floats
from meshflock.core.compiled import compiled
from meshflock.core.draws import mix, uniform
from meshflock.dissemination.senders import Gains, improve, sources

_NOISE = 0.1
_WORK_BUDGET = 2_000_000  # tries, times the cube of the size
_MOST_TRIES = 8


@compiled
def _worth(has: Bools, bearable: Floats, key: int) -> Floats:
    """What each listener would gain from each sender. A rare packet is worth more."""
    count = len(has)
    rarity, worth = np.zeros(count), np.zeros((count, count))
    for packet in range(count):
        for uav in range(count):
            rarity[packet] += has[uav, packet]
        rarity[packet] = 1.0 / rarity[packet]
    for sender in range(count):
        luck = 1.0 + _NOISE * uniform(key, sender)
        for listener in range(count):
            if bearable[sender, listener] >= 0.0:
                gain = 0.0
                for packet in range(count):
                    gain += rarity[packet] * (has[sender, packet] > has[listener, packet])
                worth[sender, listener] = gain * luck
    return worth


def _one_try(gains: Gains, attempt: int) -> list[Bools]:
    has = np.eye(len(gains.signal), dtype=np.bool_)
    turns: list[Bools] = []
    while True:
        sending = np.zeros(len(has), np.bool_)
        improve(_worth(has, gains.bearable, mix(attempt, len(turns))), gains, sending)
        if not sending.any():
            return turns
        turns.append(sending)
        source = sources(gains, sending)[0]
        has[source >= 0] |= has[source[source >= 0]]


def gossip(gains: Gains) -> Bools:
    """Who sends in each phase: the best of a few greedy tries."""
    count = len(gains.signal)
    tries = max(1, min(_WORK_BUDGET // max(count, 1) ** 3, _MOST_TRIES))
    return np.array(min((_one_try(gains, attempt) for attempt in range(tries)), key=len), np.bool_).reshape(-1, count)
