"""Random cases in the paper's setting. Each purpose has its own stream, so training never sees a benchmark's case."""

import math

import numpy as np

from meshflock.core.arrays import Floats
from meshflock.core.draws import mix, stream
from meshflock.core.graph import cluster_count
from meshflock.dissemination.episodes import Case

RANGE_M, SPEED_M_S, HEIGHT_M = 250.0, 3.0, 100.0
_SQUARE_METRES_A_UAV = 25_000


def paper_case(purpose: str, number: int, uavs: int, packets: int, range_m: float = RANGE_M) -> Case:
    """Uniform at 40 UAVs a square kilometre, drawn again until connected; each packet starts on a random UAV."""
    seed = mix(stream(number, purpose), uavs)
    draws, side_m = np.random.default_rng(seed), np.sqrt(uavs * _SQUARE_METRES_A_UAV)
    while True:
        positions = np.column_stack((draws.uniform(0, side_m, (uavs, 2)), np.full(uavs, HEIGHT_M)))
        if cluster_count(positions, min(range_m, RANGE_M)) == 1:
            return Case(positions, draws.integers(uavs, size=packets), range_m, seed)


def _lattice(draws: np.random.Generator, uavs: int) -> Floats:
    """A line, a band or a grid, in any direction, whose links may be close to the range."""
    columns = draws.choice([1 if uavs <= 20 else 2, 3, math.isqrt(uavs)])
    spacing_m = RANGE_M * min(draws.uniform(0.45, 1.05), 0.98)
    places = np.divmod(draws.permutation(uavs) if draws.random() < 0.5 else np.arange(uavs), columns)
    flat = spacing_m * (places[0] + 1j * places[1]) * np.exp(0.5j * np.pi * max(draws.uniform(-1, 1), 0))
    return np.column_stack((flat.real, flat.imag, np.full(uavs, HEIGHT_M)))


def varied_case(purpose: str, number: int, uavs: int, packets: int) -> Case:
    """Mostly the paper's; sometimes denser, at many heights, a lattice, or with few holders."""
    case = paper_case(purpose, number, uavs, packets)
    draws = np.random.default_rng(case.seed + 1)
    if draws.random() < 0.15:
        case = case._replace(holders=draws.choice(case.holders[: draws.integers(1, 4)], packets))
    kind = draws.random()
    if kind < 0.12:
        return case._replace(positions=_lattice(draws, uavs))
    if kind < 0.32:
        range_m = RANGE_M * 4 ** draws.random() ** 2
        case.positions[:, 2] += draws.uniform(0, draws.random() * math.sqrt(range_m**2 - RANGE_M**2), uavs)
        return case._replace(range_m=range_m)
    return case
