"""The paper's three baselines. A UAV addresses another in a slot's first phase, which answers in the second."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from meshflock.core.arrays import Floats, Ints
from meshflock.core.compiled import compiled
from meshflock.core.draws import mix, uniform
from meshflock.core.graph import links, spanning_tree
from meshflock.core.motion import lengths
from meshflock.dissemination.local import ANYONE, SILENT, LocalTables
from meshflock.dissemination.policy import Knowledge


@compiled
def _poll(pairs: Ints, numbers: Ints, keys: Ints, slot: int, chance: float) -> Ints:
    addressees = np.full(len(keys), SILENT, np.int64)
    for uav, key in enumerate(keys):
        if uniform(key, slot) < chance:
            first, end = np.searchsorted(pairs[:, 0], numbers[uav]), np.searchsorted(pairs[:, 0], numbers[uav] + 1)
            addressees[uav] = pairs[first + mix(mix(key, slot), 0) % (end - first), 1] if end > first else ANYONE
    return addressees


@dataclass(frozen=True, eq=False)
class Polling:
    pairs: Ints
    """Each UAV with each row that it may address, in order of UAV. One with none addresses nobody in particular."""
    chance: float = 1.0
    """That a UAV sends in a slot that is open to it."""
    turns: Ints | None = None
    """For each swarm, the UAVs to which one slot after another is open. By default all slots are open to all."""
    needs_packet: bool = False
    """Whether a UAV that holds nothing keeps quiet, or sends to draw an answer."""
    reads_rows = False

    @classmethod
    def side_by_side(cls, each: Sequence["Polling"], uavs: int) -> "Polling":
        """For a batch of episodes."""
        pairs = np.concatenate([one.pairs + np.array([swarm * uavs, 0]) for swarm, one in enumerate(each)])
        turns = [one.turns + swarm * uavs for swarm, one in enumerate(each) if one.turns is not None]
        return replace(each[0], pairs=pairs, turns=np.concatenate(turns) if turns else None)

    def choose(self, phase: int, tables: LocalTables, uavs: Ints) -> Ints:
        if phase % 2:
            return tables.answers(phase, uavs)
        numbers, slot = tables.first + uavs, phase // 2
        addressees = _poll(self.pairs, numbers, tables.keys[uavs], slot, self.chance)
        if self.turns is not None:
            addressees[self.turns[numbers // tables.uavs, slot % self.turns.shape[1]] != numbers] = SILENT
        if self.needs_packet:
            addressees[tables.held[uavs] == 0] = SILENT
        return addressees


def _chance(uavs: int) -> float:
    """Close to the best that `meshflock bench dissemination` finds for each size."""
    return min(max(2.4 / uavs, 0.02), 0.4)


def _most_central(positions: Floats) -> int:
    return int(lengths(positions - positions.mean(axis=0)).argmin())


def _in_order(pairs: Ints) -> Ints:
    return pairs[pairs[:, 0].argsort(kind="stable")]


def flooding(known: Knowledge) -> Polling:
    """Each UAV sends at random, to a random neighbour if it knows of any."""
    if known.layout is None:
        return Polling(np.zeros((0, 2), np.int64), _chance(known.uavs))
    pairs = known.layout.rows[links(known.layout.positions, known.layout.ranges_m)]
    return Polling(_in_order(np.concatenate((pairs, pairs[:, ::-1]))), _chance(known.uavs))


def along_tree(known: Knowledge) -> Polling:
    """Each UAV sends at random to its parent in the minimum spanning tree, whose root is the most central UAV."""
    layout = known.snapshot_for("mst")
    root_first = np.roll(np.arange(len(layout.rows)), -_most_central(layout.positions))
    edges = layout.rows[root_first[spanning_tree(layout.positions[root_first])[0]]]
    return Polling(_in_order(np.concatenate((edges[:, ::-1], edges[:1]))), _chance(known.uavs))


def round_robin(known: Knowledge) -> Polling:
    """One UAV a slot, in the order of rows, addresses the most central one."""
    layout = known.snapshot_for("round-robin")
    centre = layout.rows[_most_central(layout.positions)]
    others = layout.rows[layout.rows != centre]
    # In a mission only a UAV with something to give sends, so the centre cannot count on being asked.
    turns = layout.rows if known.beacons or not len(others) else others
    return Polling(np.column_stack((others, np.full_like(others, centre))), turns=turns[None])
