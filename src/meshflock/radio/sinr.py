"""The air-to-air channel: free-space loss, summed interference, and a 1 dB threshold.

A sender's power is such that alone it just reaches its own range. Signals are measured in units of that weakest
decodable one, which makes the noise 1 / THRESHOLD.
"""

import numpy as np

from meshflock.core.arrays import Floats, Ints
from meshflock.core.compiled import compiled
from meshflock.core.graph import RANGE_TOLERANCE, squared_distance

THRESHOLD = 1.2589254117941673  # 1 dB, written out because pow() may differ between CPUs


@compiled
def strength(positions: Floats, sender: int, listener: int, ranges_m: Floats, further_m: float) -> float:
    """The signal at the listener if it were `further_m` further away."""
    ratio = ranges_m[sender] / max(np.sqrt(squared_distance(positions, sender, listener)) + further_m, 1e-6)
    return float(ratio * ratio)


@compiled
def headroom(signal: float) -> float:
    """The most interference under which this signal is decoded; negative if it is out of range."""
    return (signal * (1.0 + RANGE_TOLERANCE) - 1.0) / THRESHOLD


@compiled
def in_reach(positions: Floats, senders: Ints, ranges_m: Floats) -> tuple[Ints, Ints]:
    """Each sender's place among `senders` with each UAV in its range, itself included. No other can decode it."""
    places, listeners, count = np.empty(len(positions), np.int64), np.empty(len(positions), np.int64), 0
    x, y, near = positions[:, 0].copy(), positions[:, 1].copy(), np.zeros(-(-len(positions) // 8), np.uint64)
    flags = near.view(np.bool_)
    for place, sender in enumerate(senders):
        # A box round the sender is tested for all UAVs at once, and the flags are read eight at a time.
        east, north, half = x[sender], y[sender], ranges_m[sender] * 1.001
        for uav in range(len(x)):
            flags[uav] = (abs(x[uav] - east) <= half) & (abs(y[uav] - north) <= half)
        if count + len(x) > len(places):
            places, listeners = np.concatenate((places, places)), np.concatenate((listeners, listeners))
        for word in range(len(near)):
            for uav in range(8 * word, 8 * word + 8 if near[word] else 0):
                if flags[uav] and headroom(strength(positions, sender, uav, ranges_m, 0.0)) >= 0:
                    places[count], listeners[count] = place, uav
                    count += 1
    return places[:count], listeners[:count]


@compiled
def decoded_among(positions: Floats, senders: Ints, ranges_m: Floats, doubt_m: float, listeners: Ints) -> Ints:
    """As `decoded_sender`, if only these UAVs, which may be listed more than once, can decode anything.

    Every sender's signal is summed at each, however far away: nothing is approximated.
    """
    decoded, judged = np.full(len(positions), -1, np.int64), np.zeros(len(positions), np.bool_)
    for sender in senders:
        judged[sender] = True
    for listener in listeners:
        if judged[listener]:
            continue
        loudest, source, interference, judged[listener] = 0.0, -1, 0.0, True
        for sender in senders:
            signal = strength(positions, sender, listener, ranges_m, -doubt_m)
            interference += min(signal, loudest)
            if signal > loudest:
                loudest, source = signal, sender
        if source >= 0 and interference <= headroom(strength(positions, source, listener, ranges_m, doubt_m)):
            decoded[listener] = source
    return decoded


@compiled
def decoded_sender(positions: Floats, senders: Ints, ranges_m: Floats, doubt_m: float) -> Ints:
    """For each UAV, the sender that it decodes, or -1. Senders are deaf; all others listen, addressed or not.

    With `doubt_m`, only what is decoded even if every distance is wrong by that much.
    """
    return decoded_among(positions, senders, ranges_m, doubt_m, in_reach(positions, senders, ranges_m)[1])


def sinr_db(positions: Floats, ranges_m: Floats, phases: Ints, senders: Ints, listeners: Ints) -> Floats:
    """For each sender and listener, when UAVs with the same phase send at once. A phase of -1 is a turn alone.

    A listener that is itself sending gets minus infinity.
    """
    order = phases.argsort(kind="stable")
    fellows = np.array([phases[order].searchsorted(phases, side) for side in ("left", "right")])
    return _levels_db(positions, ranges_m, phases, senders, listeners, order, fellows)


@compiled
def _levels_db(
    positions: Floats, ranges_m: Floats, phases: Ints, senders: Ints, listeners: Ints, order: Ints, fellows: Ints
) -> Floats:
    """`fellows` has for each UAV the start and end of its phase's UAVs in `order`."""
    levels = np.full(len(senders), -np.inf)
    for link, sender in enumerate(senders):
        listener, phase, rest = listeners[link], phases[sender], 1.0 / THRESHOLD
        if phase >= 0:
            if phases[listener] == phase:
                continue
            for other in order[fellows[0, sender] : fellows[1, sender]]:
                if other != sender:
                    rest += strength(positions, other, listener, ranges_m, 0.0)
        levels[link] = 10.0 * np.log10(strength(positions, sender, listener, ranges_m, 0.0) / rest)
    return levels
