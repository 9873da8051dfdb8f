"""The paper's channel, written apart from the product's, in decibels and milliwatts."""

import numpy as np

from meshflock.scenario.formation import Formation

NOISE_MW, THRESHOLD_DB = 10 ** (-50 / 10), 1.0


def receptions(positions, senders, ranges_m):
    """Maps each listener that decodes a frame to its sender."""
    power_mw = np.broadcast_to(ranges_m, len(positions)) ** 2 * NOISE_MW * 10 ** (THRESHOLD_DB / 10)
    decoded = {}
    for listener in set(range(len(positions))) - set(senders):
        heard = {each: power_mw[each] / np.sum((positions[each] - positions[listener]) ** 2) for each in senders}
        for sender, signal in heard.items():
            rest = sum(other for each, other in heard.items() if each != sender)
            if 10 * np.log10(signal / (NOISE_MW + rest)) >= THRESHOLD_DB - 1e-9:
                decoded[listener] = sender
    return decoded


def formation(positions):
    return Formation(tuple(map(str, range(len(positions)))), np.asarray(positions, float))
