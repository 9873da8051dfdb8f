"""A short schedule that takes a packet from every UAV to every other, found greedily.

It pretends that each UAV holds one packet of its own, so it needs no knowledge of who really holds what. Its cost grows
with the cube of the swarm's size.
"""

import numpy as np

from meshflock.core.arrays import Bools, Floats, Ints
from meshflock.core.compiled import compiled
from meshflock.core.draws import mix, uniform
from meshflock.dissemination.schedule import Layout, Schedule
from meshflock.radio.sinr import headroom, strength

_NOISE = 0.1
_WORK_BUDGET = 4_000_000  # tries, times the cube of the size
_MOST_TRIES = 16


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


@compiled
def _best_senders(worth: Floats, signal: Floats, bearable: Floats) -> tuple[Bools, Ints]:
    """Add senders while the decoded worth rises. Returns them, and whom each UAV then decodes (-1 for nobody)."""
    count = len(worth)
    sending, source, heard, total = np.zeros(count, np.bool_), np.full(count, -1, np.int64), np.zeros(count), 0.0
    spare = np.zeros(count)
    while True:
        best = -1
        for candidate in range(count):
            if sending[candidate]:
                continue
            gain = 0.0
            for uav in range(count):
                if sending[uav] or uav == candidate:
                    continue
                if heard[uav] <= bearable[candidate, uav]:
                    gain += worth[candidate, uav]
                elif source[uav] >= 0 and signal[candidate, uav] <= spare[uav]:
                    gain += worth[source[uav], uav]
            if gain > total:
                best, total = candidate, gain
        if best < 0:
            return sending, source
        sending[best] = True
        for uav in range(count):
            spare[uav] -= signal[best, uav]
            if not sending[uav] and heard[uav] <= bearable[best, uav]:
                source[uav], spare[uav] = best, bearable[best, uav] - heard[uav]
            elif sending[uav] or spare[uav] < 0.0:
                source[uav] = -1
            heard[uav] += signal[best, uav]


@compiled
def _channel(positions: Floats, ranges_m: Floats, doubt_m: float, usable: Bools) -> tuple[Floats, Floats]:
    """For each sender and listener: the signal at its strongest, and the interference that it bears at its weakest."""
    signal, bearable = np.empty(usable.shape), np.full(usable.shape, -1.0)
    for sender in range(len(positions)):
        for listener in range(len(positions)):
            signal[sender, listener] = strength(positions, sender, listener, ranges_m, -doubt_m)
            if usable[sender, listener]:
                bearable[sender, listener] = headroom(strength(positions, sender, listener, ranges_m, doubt_m))
    return signal, bearable


def _one_try(signal: Floats, bearable: Floats, attempt: int) -> list[Ints]:
    has = np.eye(len(signal), dtype=np.bool_)
    turns: list[Ints] = []
    while True:
        sending, source = _best_senders(_worth(has, bearable, mix(attempt, len(turns))), signal, bearable)
        if not sending.any():
            return turns
        turns.append(sending.nonzero()[0])
        has[source >= 0] |= has[source[source >= 0]]


def gossip(layout: Layout, beacons: Schedule | None) -> Schedule:
    """With `beacons`, it relies only on links over which the listener's beacon gets back to the sender."""
    count = len(layout.rows)
    usable = np.full((count, count), beacons is None)
    if beacons:
        speakers, listeners = layout.rows.searchsorted(beacons.pairs.T)
        usable[listeners, speakers] = True
    signal, bearable = _channel(layout.positions, layout.ranges_m, layout.doubt_m, usable)
    tries = max(1, min(_WORK_BUDGET // max(count, 1) ** 3, _MOST_TRIES))
    return Schedule.of(layout, min((_one_try(signal, bearable, attempt) for attempt in range(tries)), key=len))
