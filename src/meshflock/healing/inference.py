"""The paper's damage inference (its Algorithm 1)."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import TypeVar

import numpy as np

from meshflock.core.arrays import Bools, Ints
from meshflock.core.compiled import compiled

Id = TypeVar("Id", bound=Hashable)


def infer_lost(links: Iterable[tuple[Id, Id]], reports: Mapping[Id, Collection[Id]]) -> set[Id]:
    """`closure` by id. `reports` gives, for each UAV that reported, the neighbours that it no longer hears."""
    pairs, named = list(links), {name for missing in reports.values() for name in missing}
    row_of = {name: row for row, name in enumerate({name for pair in pairs for name in pair} | named)}
    lost = closure(
        np.array([(row_of[first], row_of[second]) for first, second in pairs], np.int64).reshape(-1, 2),
        np.array([name in named for name in row_of], np.bool_),
        np.array([name in reports for name in row_of], np.bool_),
    )
    return {name for name, row in row_of.items() if lost[row]}


@compiled
def closure(links: Ints, named: Bools, spoke: Bools) -> Bools:
    """The UAVs that are lost if silence is failure: those named missing, and every silent neighbour of a lost one.

    `links` are the pairs that were in range before the damage. The result is exact only if every survivor beside
    the damage got its report through, so a mission treats it as a list of suspects.
    """
    lost, grew = named & ~spoke, True
    while grew:
        grew = False
        for link in range(len(links)):
            one, other = links[link, 0], links[link, 1]
            if lost[one] != lost[other] and not spoke[other if lost[one] else one]:
                lost[one] = lost[other] = grew = True
    return lost
