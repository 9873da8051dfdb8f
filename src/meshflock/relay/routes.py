"""Closed loops through a set of stops, and the positions in each round of a relay that flies one."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from meshflock.core.arrays import Floats
from meshflock.core.motion import lengths, towards


def legs(loop: Floats) -> Floats:
    """From each place to the next, and from the last to the first."""
    return np.roll(loop, -1, axis=0) - loop


def lap_m(loop: Floats) -> float:
    return float(lengths(legs(loop)).sum())


def shortest_loop(places: Floats) -> Floats:
    """A short order in which to visit them: stretches are reversed for as long as that saves anything (2-opt)."""
    loop, improved = places.copy(), True
    while improved:
        improved = False
        for first in range(len(loop) - 2):
            ends, after = loop[first + 2 :], np.vstack((loop[first + 3 :], loop[0]))
            before = lengths(loop[first + 1] - loop[first]) + lengths(after - ends)
            saved = before - lengths(ends - loop[first]) - lengths(after - loop[first + 1])
            if saved.max() > 1e-6:
                stretch = slice(first + 1, first + 3 + saved.argmax())
                loop[stretch], improved = loop[stretch][::-1], True
    return loop


def from_nearest(loop: Floats, place: Floats) -> Floats:
    return np.roll(loop, -lengths(loop - place).argmin(), axis=0)


def keeping_right(stops: Floats, dwell: int, aside_m: float) -> Floats:
    """The loop with each stop repeated, and each leg flown this far to its right, so that oncoming relays pass."""
    along = aside_m * legs(stops) / np.maximum(lengths(legs(stops)), 1e-9)[:, None]
    right = np.cross(along, (0, 0, 1))
    lane = [stops + along + right, stops + legs(stops) - along + right] if aside_m else []
    return np.stack([stops] * dwell + lane, axis=1).reshape(-1, 3)


def flight(start: Floats, end: Floats, metres_a_round: float, most_rounds: int) -> Floats:
    """The positions after `start`, up to the round of arrival."""
    rounds = min(max(math.ceil(float(lengths(end - start)) / metres_a_round - 1e-9), 1), most_rounds)
    return towards(start, end, metres_a_round * np.arange(1, rounds + 1, dtype=np.float64))


def circling(starts: Floats, loops: Sequence[Floats], metres_a_round: float, rounds: int) -> Floats:
    """Each relay flies to its loop's first stop, and then round it again and again. To stay at a stop, repeat it."""
    tracks = []
    for start, loop in zip(starts, loops, strict=True):
        track, following = [start], itertools.cycle(loop)
        while len(track) < rounds:
            track += list(flight(track[-1], next(following), metres_a_round, rounds))
        tracks.append(track[:rounds])
    return np.stack(tracks, axis=1)
