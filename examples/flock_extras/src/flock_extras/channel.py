"""A channel model."""

import numpy as np

from meshflock.core.arrays import Floats
from meshflock.radio.propagation import Links


def hazy(links: Links, exponent: float = 2.1, fading_db: float = 2.0) -> Floats:
    """A steeper fall with distance than free space's from 10 m on, and some fading in each phase."""
    beyond_db = 10 * (exponent - 2) * np.log10(np.maximum(links.distances_m / 10, 1))
    return beyond_db + fading_db * (2 * links.phase_draws - 1)
