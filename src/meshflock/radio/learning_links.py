"""The relay paper's on-off links: device to device along the ground, and device to relay through the air."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import ndtr

from meshflock.core.arrays import Bools, Floats, Ints
from meshflock.core.compiled import compiled
from meshflock.core.draws import mix, stream, uniform, uniforms

LINK_BUDGET_DB = 30.0  # a gain of -30 dB at 1 m against a threshold of -60 dB
SHADOWING_DB = 1.0
GROUND_EXPONENT = 3.0
LINE_OF_SIGHT_EXPONENT = 2.5
WALL_LOSS_DB = 35.0
# The paper leaves the two coefficients of its line-of-sight model (eq. 4) open; these are ours.
SIGHT_PER_DEGREE = 0.16
SIGHT_OFFSET = 3.8
_NEGLIGIBLE = 1e-12


def _spare(distance_m: Floats, exponent: float) -> Floats:
    """How far the mean gain lies above the threshold, in standard deviations of the shadowing."""
    return np.asarray((LINK_BUDGET_DB - 10 * exponent * np.log10(np.maximum(distance_m, 1e-6))) / SHADOWING_DB)


def _crosses(devices: Floats, wall: Sequence[float]) -> Bools:
    """For each pair, whether the wall lies between them, seen from above."""
    first, second = np.array(wall[:2]) - devices[:, :2], np.array(wall[2:]) - devices[:, :2]
    side = np.sign(first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0])
    east, north = np.moveaxis(devices[None, :, :2] - devices[:, None, :2], 2, 0)
    turn_to_first, turn_to_second = (east * end[:, 1:] - north * end[:, :1] for end in (first, second))
    return np.asarray((side[:, None] * side < 0) & (turn_to_first * turn_to_second <= 0))


def air_chance(devices: Floats, relay: Floats, normal_cdf: Callable[[Floats], Floats] = ndtr) -> Floats:
    """Eq. 6 for each device, on the last axis, from one relay position or many."""
    offset = relay[..., None, :] - devices
    across = np.hypot(offset[..., 0], offset[..., 1])
    elevation = np.degrees(np.arctan2(offset[..., 2], across))
    sight = 1 / (1 + np.exp(SIGHT_OFFSET - SIGHT_PER_DEGREE * elevation))
    distance = np.hypot(across, offset[..., 2])
    clear, blocked = normal_cdf(_spare(distance, LINE_OF_SIGHT_EXPONENT)), normal_cdf(_spare(distance, GROUND_EXPONENT))
    return np.asarray(sight * clear + (1 - sight) * blocked)


@compiled
def _draw_pairs(chance: Floats, pairs: Ints, key: int) -> Bools:
    up = np.zeros(chance.shape, np.bool_)
    for k in range(len(pairs)):
        i, j = pairs[k, 0], pairs[k, 1]
        up[i, j] = up[j, i] = uniform(key, i * len(chance) + j) < chance[i, j]
    return up


class LearningLinks:
    """A link is up both ways or not at all, and is drawn afresh in each round."""

    def __init__(self, devices: Floats, walls: Sequence[Sequence[float]] = (), *, ground: bool = True) -> None:
        """Without `ground`, devices hear only the relay."""
        self.devices = devices
        self.distances = np.linalg.norm(devices[:, None] - devices, axis=2)
        spare = _spare(self.distances, GROUND_EXPONENT)
        for wall in walls:
            spare[_crosses(devices, wall)] -= WALL_LOSS_DB / SHADOWING_DB
        self.ground_chance: Floats = ndtr(spare) * ground
        """Eq. 5, with no link from a device to itself."""
        np.fill_diagonal(self.ground_chance, 0.0)
        self._pairs = np.ascontiguousarray(np.argwhere(np.triu(self.ground_chance > _NEGLIGIBLE)))

    def draw_ground(self, seed: int, round_number: int) -> Bools:
        return _draw_pairs(self.ground_chance, self._pairs, mix(stream(seed, "ground links"), round_number))

    def draw_air(self, seed: int, round_number: int, relays: Floats) -> Bools:
        """A row for each relay, of the devices that it is linked to."""
        chance = air_chance(self.devices, relays)
        return uniforms(mix(stream(seed, "air links"), round_number), chance.size).reshape(chance.shape) < chance

    def draw(self, seed: int, round_number: int, relays: Floats) -> tuple[Bools, Bools]:
        """The pairs of devices that are linked on the ground or by one relay (eqs. 7 and 8), and the air links."""
        linked, air = self.draw_ground(seed, round_number), self.draw_air(seed, round_number, relays)
        for hearers in air:
            linked[hearers] |= hearers
        np.fill_diagonal(linked, False)
        return linked, air
