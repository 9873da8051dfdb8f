"""The relay paper's on-off links: device to device along the ground, and device to relay through the air."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr

from meshflock.core.arrays import Bools, Floats
from meshflock.core.draws import mix, stream, uniforms

LINK_BUDGET_DB = 30.0  # a gain of -30 dB at 1 m against a threshold of -60 dB
SHADOWING_DB = 1.0
GROUND_EXPONENT = 3.0
LINE_OF_SIGHT_EXPONENT = 2.5
WALL_LOSS_DB = 35.0
# The paper leaves the two coefficients of its line-of-sight model (eq. 4) open; these are ours.
SIGHT_PER_DEGREE = 0.16
SIGHT_OFFSET = 3.8

AIR_REACH_M = math.pow(10, (LINK_BUDGET_DB + 3 * SHADOWING_DB) / (10 * LINE_OF_SIGHT_EXPONENT))
"""Beyond this distance an air link is up in about one round of a thousand."""


def _link_chance(distance_m: Floats, exponent: float, loss_db: Floats | float = 0.0) -> Floats:
    spare_db = LINK_BUDGET_DB - 10 * exponent * np.log10(np.maximum(distance_m, 1e-6)) - loss_db
    return np.asarray(ndtr(spare_db / SHADOWING_DB))


def _crosses(devices: Floats, wall: Sequence[float]) -> Bools:
    """For each pair, whether the wall lies between them, seen from above."""
    first, second = np.array(wall[:2]) - devices[:, :2], np.array(wall[2:]) - devices[:, :2]
    side = np.sign(first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0])
    east, north = np.moveaxis(devices[None, :, :2] - devices[:, None, :2], 2, 0)
    turn_to_first, turn_to_second = (east * end[:, 1:] - north * end[:, :1] for end in (first, second))
    return np.asarray((side[:, None] * side < 0) & (turn_to_first * turn_to_second <= 0))


class LearningLinks:
    def __init__(self, devices: Floats, walls: Sequence[Sequence[float]]) -> None:
        self.devices = devices
        loss_db = np.zeros((len(devices),) * 2)
        for wall in walls:
            loss_db[_crosses(devices, wall)] += WALL_LOSS_DB
        distance = np.linalg.norm(devices[:, None] - devices, axis=2)
        self.ground_chance = _link_chance(distance, GROUND_EXPONENT, loss_db)
        """Eq. 5, with no link from a device to itself."""
        np.fill_diagonal(self.ground_chance, 0.0)

    def air_chance(self, relay: Floats) -> Floats:
        """Eq. 6 for each device, on the last axis, from one relay position or many."""
        offset = relay[..., None, :] - self.devices
        across = np.hypot(offset[..., 0], offset[..., 1])
        elevation = np.degrees(np.arctan2(offset[..., 2], across))
        sight = 1 / (1 + np.exp(SIGHT_OFFSET - SIGHT_PER_DEGREE * elevation))
        distance = np.hypot(across, offset[..., 2])
        clear, blocked = _link_chance(distance, LINE_OF_SIGHT_EXPONENT), _link_chance(distance, GROUND_EXPONENT)
        return np.asarray(sight * clear + (1 - sight) * blocked)

    def draw(self, seed: int, round_number: int, relay: Floats) -> Bools:
        """The links that are up in one round, both ways alike: a square matrix whose last row is the relay's."""
        count = len(self.devices)
        chance = np.zeros((count + 1, count + 1))
        chance[:count, :count], chance[count, :count] = self.ground_chance, self.air_chance(relay)
        luck = uniforms(mix(stream(seed, "learning links"), round_number), chance.size).reshape(chance.shape)
        up = np.tril(luck < chance)
        return np.asarray(up | up.T)
