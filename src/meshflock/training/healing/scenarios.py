"""The split swarms that meta-learning draws. Each is a function of its number, so a resumed run meets the same ones."""

import math

import numpy as np

from meshflock.core.errors import InputError
from meshflock.healing.problem import Problem
from meshflock.safety.checker import Rules
from meshflock.scenario.damage import Arena, Damage, split_case
from meshflock.scenario.formation import link_margin

LOST_SHARES = 0.1, 0.85
UAVS_A_SQUARE_KM = 90.0, 220.0
MOST_UAVS = 1_400  # a larger formation takes longer to draw than to learn from
CRATER_SHARE, FLAT_SHARE, CAUTIOUS_SHARE = 0.3, 0.15, 0.5


def scenario(fewest: int, most: int, seed: int, number: int) -> Problem:
    """A problem with between `fewest` and `most` survivors."""
    draws = np.random.default_rng([seed, fewest, most, number])
    while True:
        survivors = int(math.exp(draws.uniform(math.log(fewest), math.log(most + 1))))
        uavs = min(math.ceil(survivors / (1.0 - draws.uniform(*LOST_SHARES))), MOST_UAVS)
        side_m = 1000.0 * math.sqrt(uavs / draws.uniform(*UAVS_A_SQUARE_KM))
        arena = Arena(uavs, side_m, height_m=0.0 if draws.random() < FLAT_SHARE else 100.0)
        damage: Damage = "crater" if draws.random() < CRATER_SHARE else "scattered"
        try:
            positions, lost = split_case(arena, damage, uavs - survivors, int(draws.integers(2**62)), "training")
        except InputError:
            continue
        cautious = draws.random() < CAUTIOUS_SHARE
        rules = Rules(arena.separation_m if cautious else 0.0, 0.0, math.inf)
        margin_m = link_margin(arena.range_m, None if cautious else 0.0)
        return Problem(positions, lost, np.zeros_like(lost), arena.range_m, margin_m, rules)
