"""A schedule for frames of one packet, found by rehearsing many random placements of the packets at once.

Each phase gets the senders that are worth most over all the rehearsals, so it needs no knowledge of the true placement.
A rehearsal stands in for coding: a frame brings each listener the rarest packet that it lacks and the sender has.
"""

import numpy as np

from meshflock.core.arrays import Bools, Floats, Ints, Words
from meshflock.core.bits import bit_count
from meshflock.core.compiled import compiled
from meshflock.core.draws import stream, uniforms
from meshflock.dissemination.senders import Gains, fill, improve, sources

MOST_PACKETS = 24
"""For more, the schedule repeats."""
_RARITY = 0.7  # the weight of a packet's rarity, against that of how much its listener lacks
_CROWDED = 8  # one rehearsal in so many has all its packets on two UAVs


@compiled
def _rarest(packets: np.uint64, copies: Ints) -> int:
    """Among a set of packets that is not empty; the first of equals."""
    rarest = -1
    while packets:
        rest = packets & packets - np.uint64(1)
        packet, packets = bit_count((packets ^ rest) - np.uint64(1)), rest
        if rarest < 0 or copies[packet] < copies[rarest]:
            rarest = packet
    return rarest


@compiled
def _worth(has: Words, copies: Ints, pairs: Ints) -> Floats:
    """What a reception on each link is worth. `has` is a set of packets for each rehearsal and UAV."""
    (trials, count), packets = has.shape, copies.shape[1]
    worth, need, rarity = np.zeros(len(pairs)), np.empty(count), np.empty(packets)
    for trial in range(trials):
        held, total = has[trial], 0.0
        for uav in range(count):
            need[uav] = (packets - bit_count(held[uav])) ** 2
            total += need[uav]
        for packet in range(packets):
            rarity[packet] = _RARITY * (1 / copies[trial, packet] - 1 / count)
        for link in range(len(pairs) if total else 0):
            sender, listener = np.uint64(pairs[link, 0]), np.uint64(pairs[link, 1])
            new = held[sender] & ~held[listener]
            if new:
                value = need[listener] / total + rarity[_rarest(new, copies[trial])]
                # A link with more to carry after this packet is the likelier bottleneck.
                worth[link] += 2 * value if bit_count(new) > 1 else value
    return worth


@compiled
def _pass_on(has: Words, copies: Ints, source: Ints) -> None:
    listeners = np.flatnonzero(source >= 0)
    for held, its_copies in zip(has, copies):  # noqa: B905
        before = its_copies.copy()
        for listener in listeners:
            new = held[source[listener]] & ~held[listener]
            if new:
                packet = _rarest(new, before)
                held[listener] |= np.uint64(1) << np.uint64(packet)
                its_copies[packet] += 1


def rehearsed(gains: Gains, packets: int, trials: int, hasty: bool = False) -> Bools:
    """Who sends in each phase. Every UAV is a holder in some rehearsal, so repeating it delivers any placement.

    A `hasty` search never takes a sender out of a phase again, which costs far less in a large swarm. There a turn
    comes round so seldom that each UAV also has a rehearsal in which it holds every packet.
    """
    count, packets = len(gains.signal), min(packets, MOST_PACKETS)
    pairs, trials = np.argwhere(gains.bearable >= 0).copy(), trials if hasty else max(trials, -(-count // packets))
    holders = uniforms(stream(0, "rehearsal"), trials * packets).argsort(kind="stable").reshape(trials, -1) % count
    holders = np.vstack((holders, holders[: trials // _CROWDED, np.arange(packets) % 2]))
    if hasty:
        holders = np.vstack((holders, np.arange(count)[:, None].repeat(packets, axis=1)))
    has, copies = np.zeros((len(holders), count), np.uint64), np.ones(holders.shape, np.int64)
    np.bitwise_or.at(has, (np.arange(len(has))[:, None], holders), np.uint64(1) << np.arange(packets, dtype=np.uint64))
    turns, worth = list[Bools](), np.zeros((count, count))
    while True:
        sending, worth[pairs[:, 0], pairs[:, 1]] = np.zeros(count, np.bool_), _worth(has, copies, pairs)
        if hasty:
            fill(worth, gains, pairs, sending)
        else:
            improve(worth, gains, sending)
        if not sending.any():
            return np.array(turns, np.bool_).reshape(-1, count)
        turns.append(sending)
        _pass_on(has, copies, sources(gains, sending)[0])
