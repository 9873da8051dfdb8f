"""Straight flight at a constant speed."""

import math

import numpy as np

from meshflock.core.arrays import Floats


def lengths(legs: Floats) -> Floats:
    """Of vectors on the last axis, summed in a fixed order so that every CPU gets the same."""
    return np.asarray(np.sqrt(legs[..., 0] * legs[..., 0] + legs[..., 1] * legs[..., 1] + legs[..., 2] * legs[..., 2]))


def whole_steps(duration_s: float) -> int:
    """The one-second steps that a flight takes. Rounding error does not add one."""
    return math.ceil(duration_s - 1e-9)


def towards(starts: Floats, targets: Floats, flown_m: Floats | float) -> Floats:
    """Where vehicles are after flying this far towards their targets. One that has arrived is exactly there."""
    legs = targets - starts
    share = (flown_m / np.maximum(lengths(legs), 1e-12))[..., None]
    return np.where(share < 1, starts + legs * np.minimum(share, 1), targets)
