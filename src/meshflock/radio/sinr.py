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
def decoded_sender(positions: Floats, senders: Ints, ranges_m: Floats, doubt_m: float) -> Ints:
    """For each UAV, the sender that it decodes, or -1. Senders are deaf; all others listen, addressed or not.

    With `doubt_m`, only what is decoded even if every distance is wrong by that much.
    """
    decoded = np.full(len(positions), -1, np.int64)
    for listener in range(len(positions)):
        loudest, source, interference = 0.0, -1, 0.0
        for sender in senders:
            signal = strength(positions, sender, listener, ranges_m, -doubt_m)
            interference += min(signal, loudest)
            if signal > loudest:
                loudest, source = signal, sender
        if source >= 0 and interference <= headroom(strength(positions, source, listener, ranges_m, doubt_m)):
            decoded[listener] = source
    for sender in senders:
        decoded[sender] = -1
    return decoded


@compiled
def sinr_db(positions: Floats, ranges_m: Floats, phases: Ints, senders: Ints, listeners: Ints) -> Floats:
    """For each sender and listener, when UAVs with the same phase send at once. A phase of -1 is a turn alone.

    A listener that is itself sending gets minus infinity.
    """
    levels = np.full(len(senders), -np.inf)
    for link, sender in enumerate(senders):
        listener, phase, rest = listeners[link], phases[sender], 1.0 / THRESHOLD
        if phase >= 0:
            if phases[listener] == phase:
                continue
            for other in range(len(phases)):
                if phases[other] == phase and other != sender:
                    rest += strength(positions, other, listener, ranges_m, 0.0)
        levels[link] = 10.0 * np.log10(strength(positions, sender, listener, ranges_m, 0.0) / rest)
    return levels
