"""A schedule for frames of one packet, found by rehearsing many random placements of the packets at once.

Each phase gets the senders that are worth most over all the rehearsals, so it needs no knowledge of the true placement.
A rehearsal stands in for coding: a frame brings each listener the rarest packet that it lacks and the sender has.
"""

import numpy as np

from meshflock.core.arrays import Bools, Floats, Ints
from meshflock.core.compiled import compiled
from meshflock.core.draws import stream, uniforms
from meshflock.dissemination.senders import Gains, improve, sources

_MOST_PACKETS = 24  # for more, the schedule repeats
_RARITY = 0.7  # the weight of a packet's rarity, against that of how much its listener lacks
_CROWDED = 8  # one rehearsal in so many has all its packets on two UAVs


@compiled
def _worth(has: Bools, pairs: Ints, brought: Ints) -> Floats:
    """What each reception is worth. Also fills in the packet that each link would bring in each rehearsal, or -1."""
    trials, count, packets = has.shape
    worth, need, bits = np.zeros((count, count)), np.empty(count), np.empty(count, np.int64)
    for trial in range(trials):
        copies = np.zeros(packets, np.int64)
        for uav in range(count):
            for packet in range(packets):
                copies[packet] += has[trial, uav, packet]
        rarest_first = np.argsort(copies * packets + np.arange(packets))
        for uav in range(count):
            bits[uav] = lacks = 0
            for rank, packet in enumerate(rarest_first):
                bits[uav] |= has[trial, uav, packet] << rank
                lacks += not has[trial, uav, packet]
            need[uav] = lacks * lacks
        total = need.sum()
        for link, (sender, listener) in enumerate(pairs):
            new, rank, brought[trial, link] = bits[sender] & ~bits[listener], 0, -1
            if new:
                while not new >> rank & 1:
                    rank += 1
                packet = brought[trial, link] = rarest_first[rank]
                value = need[listener] / total + _RARITY * (1 / copies[packet] - 1 / count)
                # A link with more to carry after this packet is the likelier bottleneck.
                worth[sender, listener] += 2 * value if new >> rank > 1 else value
    return worth


def rehearsed(gains: Gains, packets: int, trials: int) -> Bools:
    """Who sends in each phase. Every UAV is a holder in some rehearsal, so repeating it delivers any placement."""
    count, packets = len(gains.signal), min(packets, _MOST_PACKETS)
    pairs, link = np.argwhere(gains.bearable >= 0).copy(), (gains.bearable >= 0).cumsum().reshape(count, count) - 1
    trials = max(trials, -(-count // packets))
    holders = uniforms(stream(0, "rehearsal"), trials * packets).argsort(kind="stable").reshape(trials, -1) % count
    holders = np.vstack((holders, holders[: trials // _CROWDED, np.arange(packets) % 2]))
    has = np.arange(count)[:, None] == holders[:, None, :]
    brought = np.empty((len(has), len(pairs)), np.int64)
    turns: list[Bools] = []
    while True:
        sending = np.zeros(count, np.bool_)
        improve(_worth(has, pairs, brought), gains, sending)
        if not sending.any():
            return np.array(turns, np.bool_).reshape(-1, count)
        turns.append(sending)
        source = sources(gains, sending)[0]
        listeners = np.flatnonzero(source >= 0)
        packet = brought[:, link[source[listeners], listeners]]
        trial, index = (packet >= 0).nonzero()
        has[trial, listeners[index], packet[trial, index]] = True
