"""The paper's setting, for many swarms at once: one frame a phase under SINR, eavesdropping, and no beacons.

This is the truth, of which a policy sees only `tables`. The command, the benchmarks and training all step this.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from meshflock.core.arrays import Bools, Floats, Ints
from meshflock.core.compiled import compiled
from meshflock.core.draws import mix, uniform
from meshflock.core.graph import clusters
from meshflock.dissemination.local import SILENT, TOLD_ROWS, LocalTables, uav_keys
from meshflock.dissemination.payloads import Bundles, CodedPackets, Payload
from meshflock.dissemination.policy import Policy
from meshflock.radio.propagation import Model, receptions
from meshflock.radio.sinr import decoded_sender

SLOT_S = 0.1
_ACCELERATION_M_S2 = 20.0


class Case(NamedTuple):
    positions: Floats
    holders: Ints
    """The row on which each packet starts."""
    range_m: float
    seed: int


@compiled
def _receptions(positions: Floats, ranges_m: Floats, senders: Ints) -> tuple[Ints, Ints]:
    """For every reception, the place of its sender among `senders`, and its hearer."""
    episodes, uavs = ranges_m.shape
    told, hearers = np.empty(episodes * uavs, np.int64), np.empty(episodes * uavs, np.int64)
    place, count, start = np.empty(uavs, np.int64), 0, 0
    while start < len(senders):
        episode, end = senders[start] // uavs, start
        while end < len(senders) and senders[end] // uavs == episode:
            place[senders[end] % uavs] = end
            end += 1
        for row, source in enumerate(
            decoded_sender(positions[episode], senders[start:end] % uavs, ranges_m[episode], 0.0)
        ):
            if source >= 0:
                told[count], hearers[count] = place[source], episode * uavs + row
                count += 1
        start = end
    return told[:count], hearers[:count]


@compiled
def _roam(positions: Floats, velocities: Floats, boxes: Floats, keys: Ints, slot: int, speed_m_s: float) -> None:
    """Level flight at a constant speed, turning at random within the acceleration limit, and back at the box's edge."""
    sharpest = min(_ACCELERATION_M_S2 * SLOT_S / speed_m_s, np.pi) if slot else np.pi
    for uav, key in enumerate(keys):
        box, position, velocity = boxes[uav // (len(keys) // len(boxes))], positions[uav], velocities[uav]
        heading = np.arctan2(velocity[1], velocity[0]) + sharpest * (2 * uniform(mix(key, 0), slot) - 1)
        velocity[0], velocity[1] = speed_m_s * np.cos(heading), speed_m_s * np.sin(heading)
        for axis in range(2):
            if not box[0, axis] <= position[axis] + SLOT_S * velocity[axis] <= box[1, axis]:
                velocity[axis] = -velocity[axis]
            position[axis] += SLOT_S * velocity[axis]


class Episodes:
    """The cases have equal numbers of UAVs and of packets. UAVs are numbered one swarm after another."""

    def __init__(
        self,
        cases: Sequence[Case],
        payload: Payload,
        speed_m_s: float = 0.0,
        told_rows: int = TOLD_ROWS,
        model: Model | None = None,
    ) -> None:
        """With no `told_rows`, for a policy that reads no table, none is kept. With no `model`, space is free."""
        self._model = model
        self.cases, self.speed_m_s, self._told_rows = cases, float(speed_m_s), told_rows
        self.positions = np.array([case.positions for case in cases], np.float64)
        count, self.uavs, self.packets = len(cases), len(cases[0].positions), len(cases[0].holders)
        self.ranges_m = np.array([np.full(self.uavs, case.range_m, np.float64) for case in cases])
        self._velocities = np.zeros((count * self.uavs, 3))
        self._boxes = np.stack((self.positions.min(axis=1), self.positions.max(axis=1)), axis=1)
        self._motion_keys, coding_keys, policy_keys = (
            np.concatenate([uav_keys(case.seed, purpose, range(self.uavs)) for case in cases])
            for purpose in ("motion", "coding", "policy")
        )
        holders = np.array([case.holders + episode * self.uavs for episode, case in enumerate(cases)])
        self.load = (CodedPackets if payload == "coded" else Bundles)(holders, coding_keys)
        self.tables = LocalTables(
            range(count * self.uavs), self.uavs, policy_keys, self.ranges_m.ravel(), payload == "coded"
        )
        self.tables.wanted[:] = self.packets
        self.phase = 0
        self.total = self._total()
        """The packets that each episode's UAVs hold between them."""
        self._attainable = np.array([self._most_held(case) for case in cases])
        self.phases = np.zeros(count, np.int64)
        """How long each episode has run, up to its last useful phase."""
        self.patience = 2000 + 100 * self.uavs
        """After so many useless phases in a row an episode is given up."""
        self._refresh()

    def step(self, uavs: Ints, addressees: Ints) -> Ints:
        """One phase, in which these UAVs, ascending, act and all others listen. Returns those that sent."""
        tables, phase, sending = self.tables, self.phase, addressees != SILENT
        senders, addressees = uavs[sending], addressees[sending]
        told, hearers = self._heard(senders)
        if self._told_rows:
            tables.hear(phase, tables.tell(phase, senders, self._told_rows), told, hearers)
        asked = addressees[told] == tables.ids[hearers]
        tables.ask(phase, hearers[asked], tables.ids[senders[told[asked]]])
        self.load.pass_on(phase, senders, told, hearers)
        before, self.phase, self.total = self.total, phase + 1, self._total()
        self.phases[self.total > before] = self.phase
        if self.speed_m_s and phase % 2:
            flat = self.positions.reshape(-1, 3)
            _roam(flat, self._velocities, self._boxes, self._motion_keys, phase // 2, self.speed_m_s)
        self._refresh()
        return np.asarray(senders)

    def follow(self, policy: Policy) -> Ints:
        """One phase as the policy decides. Returns the UAVs that sent."""
        return self.step(self.active, policy.choose(self.phase, self.tables, self.active))

    def _heard(self, senders: Ints) -> tuple[Ints, Ints]:
        if self._model is None:
            return _receptions(self.positions, self.ranges_m, senders)
        sources = np.full(self.ranges_m.shape, -1)
        for episode in np.unique(senders // self.uavs):
            rows, seed = senders[senders // self.uavs == episode] % self.uavs, self.cases[episode].seed
            decoded, _ = receptions(
                self._model, self.positions[episode], rows, self.ranges_m[episode], self.phase, seed
            )
            sources[episode] = np.where(decoded < 0, -1, decoded + episode * self.uavs)
        hearers = np.flatnonzero(sources >= 0)
        return senders.searchsorted(sources.ravel()[hearers]), hearers

    def _refresh(self) -> None:
        self.running: Bools = (self.total < self._attainable) & (self.phase - self.phases < self.patience)
        """The episodes in which something can still spread."""
        self.active: Ints = self.running.repeat(self.uavs).nonzero()[0]
        """The UAVs of those episodes."""
        if self._told_rows:
            positions = self.positions.reshape(-1, 3)
            self.tables.refresh(self.phase, positions, self._velocities, self.load.held, self.load.sketches)
        else:
            self.tables.held[:] = self.load.held

    def _total(self) -> Ints:
        return np.asarray(self.load.held.reshape(-1, self.uavs).sum(axis=1))

    def _most_held(self, case: Case) -> int:
        if self.speed_m_s or self._model:
            return self.uavs * self.packets
        cluster = clusters(case.positions, float(case.range_m))
        return int(np.bincount(cluster)[cluster[case.holders]].sum())
