"""Landing keeps the separation too: each vehicle comes straight down a column of its own."""

import numpy as np

from meshflock.core.arrays import Bools, Floats
from meshflock.core.motion import lengths
from meshflock.safety.checker import Rules, breaches, close_pairs

_COMPASS = np.exp(2j * np.pi * np.arange(12) / 12)
_STEPS_ASIDE = np.array([(step.real, step.imag, 0.0) for reach in (1.1, 2.2, 3.3, 5.5) for step in reach * _COMPASS])


def blocked(places: Floats, separation_m: float) -> Bools:
    """The vehicles that would come too close to a lower one on their way down."""
    descents = np.zeros_like(places)
    descents[:, 2] = places[:, 2].min(initial=0.0) - 1.0 - places[:, 2]
    pairs = close_pairs(places, descents, separation_m)
    higher = np.where(places[pairs[:, 0], 2] > places[pairs[:, 1], 2], pairs[:, 0], pairs[:, 1])
    return np.bincount(higher, minlength=len(places)) > 0


def stepped_aside(rules: Rules, places: Floats, free: Bools) -> Floats:
    """Safe targets, on whole centimetres, that give each blocked vehicle that is `free` a column, if one is near."""
    targets = places.copy()
    for row in np.flatnonzero(free & blocked(places, rules.separation_m)):
        others = np.delete(targets, row, axis=0)
        for step in rules.separation_m * _STEPS_ASIDE:
            targets[row] = place = np.round(places[row] + step, 2)
            is_clear = lengths((others - place) * (1, 1, 0)).min() >= rules.separation_m
            if is_clear and not breaches(rules, places, targets).any():
                break
        else:
            targets[row] = places[row]
    return targets
