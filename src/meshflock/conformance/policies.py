"""The cases of a policy: small swarms in the paper's setting, and what a mission would tell it."""

import copy
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from meshflock.conformance.probes import Answer, Fault, Probe, unchanged
from meshflock.core import plugins
from meshflock.core.arrays import Ints
from meshflock.core.extras import require_training
from meshflock.dissemination.colouring import colouring
from meshflock.dissemination.episodes import Case, Episodes
from meshflock.dissemination.local import SILENT, TOLD_ROWS, LocalTables
from meshflock.dissemination.methods import is_network, maker_named
from meshflock.dissemination.payloads import Payload
from meshflock.dissemination.policy import Knowledge, NeedsSnapshotError, Policy, PolicyMaker
from meshflock.dissemination.schedule import Layout, Schedule
from meshflock.training.dissemination.cases import paper_case

_PHASES, _PHASES_TO_FINISH = 48, 2000


class _Setting(NamedTuple):
    uavs: int
    payload: Payload = "coded"
    cold: bool = False
    mission: bool = False
    """Then the first UAV is lost, and only some of the others are asked in each phase."""

    @property
    def case(self) -> Case:
        return paper_case("conformance", 0, self.uavs, 3)

    def knowledge(self) -> Knowledge:
        case, rows = self.case, np.arange(int(self.mission), self.uavs)
        layout = Layout(rows, case.positions[rows], np.full(len(rows), case.range_m))
        if self.mission:
            return Knowledge(self.uavs, layout, colouring(layout))
        return Knowledge(self.uavs, None if self.cold else layout, packets=len(case.holders), payload=self.payload)


_SETTINGS = {
    "7 UAVs with the snapshot": _Setting(7),
    "12 UAVs on a cold start, with the bundle payload": _Setting(12, "bundle", cold=True),
    "9 UAVs in a mission, one of them lost": _Setting(9, mission=True),
}


def _made(make: PolicyMaker, setting: _Setting) -> Policy | None:
    """None if it rightly declines a cold start."""
    with unchanged(known=(known := setting.knowledge())):
        try:
            policy = make(known)
        except NeedsSnapshotError:
            if setting.cold:
                return None
            raise
    if setting.mission and isinstance(policy, Schedule) and not len(policy.pairs):
        raise Fault("returned a schedule that names no listener, so nothing would be sent. Build it with `Schedule.of`")
    return policy


def _steps(make: PolicyMaker, setting: _Setting) -> Iterator[tuple[int, LocalTables, Ints, Ints]]:
    if (policy := _made(make, setting)) is None:
        return
    episodes = Episodes([setting.case], setting.payload, told_rows=TOLD_ROWS * policy.reads_rows)
    while episodes.running.any() and (phase := episodes.phase) < _PHASES:
        tables, uavs = episodes.tables, episodes.active
        if setting.mission:
            uavs = uavs[(uavs > 0) & ((uavs + phase) % 4 > 0)]
        with unchanged(tables=tables, uavs=uavs):
            chosen = policy.choose(phase, tables, uavs)
        yield phase, tables, uavs, chosen
        episodes.step(uavs, chosen)


def _choices(make: PolicyMaker, setting: _Setting) -> Answer:
    return np.concatenate([[SILENT], *(chosen for *_, chosen in _steps(make, setting))])


def _alone(make: PolicyMaker, setting: _Setting) -> None:
    """As on board, where a UAV's table is the only one."""
    steps = [
        (phase, copy.deepcopy(tables), dict(zip(uavs.tolist(), chosen.tolist(), strict=True)))
        for phase, tables, uavs, chosen in _steps(make, setting)
    ]
    for row in range(setting.uavs) if steps else ():
        policy, whole = make(setting.knowledge()), steps[0][1]
        own = LocalTables(range(row, row + 1), setting.uavs, whole.keys[[row]], np.zeros(1), whole.coded)
        for phase, tables, chosen in steps:
            own.rows[0], own.notes[0], own.own[0] = tables.rows[row], tables.notes[row], tables.own[row]
            if row in chosen and policy.choose(phase, own, np.zeros(1, np.int64))[0] != chosen[row]:
                raise Fault(
                    f"depends on the batch: in phase {phase}, UAV {row} chooses otherwise when it is hosted alone. "
                    "Decide from each UAV's own table, and share no state between UAVs"
                )


def _finishes(make: PolicyMaker) -> Answer:
    setting = _Setting(2)
    policy = make(setting.knowledge())
    episodes = Episodes([setting.case], setting.payload, told_rows=TOLD_ROWS * policy.reads_rows)
    while episodes.running.any():
        if episodes.phase == _PHASES_TO_FINISH:
            raise Fault(
                f"has not spread 3 packets after {_PHASES_TO_FINISH:,} phases. Let each UAV send alone at times"
            )
        episodes.follow(policy)
    return episodes.phases


def probes(name: str, weights: Path | None) -> Iterator[Probe]:
    if weights is None and is_network(plugins.load("policies", name)):
        require_training("checking a network", "torch_geometric", "onnxscript")
        from meshflock.conformance import networks

        yield from networks.probes(name)
        make = networks.untrained(name)
    else:
        make = maker_named(name, weights)
    for case, setting in _SETTINGS.items():
        yield Probe(case, partial(_choices, make, setting), partial(_alone, make, setting))
    yield Probe("2 UAVs in range of each other", partial(_finishes, make))
