"""One dissemination in the paper's setting: hovering UAVs, one frame a phase, no beacons."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np

from meshflock.core import plugins
from meshflock.core.arrays import Bytes, Ints
from meshflock.core.draws import mix, stream
from meshflock.core.errors import InputError, did_you_mean
from meshflock.core.graph import cluster_count
from meshflock.dissemination.blocks import MemoryStore
from meshflock.dissemination.holdings import Holdings
from meshflock.dissemination.policies import Knowledge, Policy
from meshflock.dissemination.schedule import Layout
from meshflock.radio.sinr import decoded_sender
from meshflock.scenario.formation import Formation, id_as_json

Payload = Literal["coded", "bundle"]
Start = Literal["known", "cold"]
MOST_PACKETS = 256
_PACKET_BYTES = 1024
_IDLE_PERIODS = 8  # a random combination is useless at most once in 255, so this many mean that nothing more can spread


@dataclass(frozen=True)
class Dissemination:
    phases: list[list[str]]
    """The ids that send in each phase, until the last UAV has everything or nothing more can spread."""
    method: str
    payload: Payload
    start: Start
    reason: str | None
    """Why some UAV still lacks a packet, if one does."""

    @property
    def ok(self) -> bool:
        return self.reason is None

    @property
    def slots(self) -> int:
        return math.ceil(len(self.phases) / 2)

    def as_json(self) -> dict[str, Any]:
        phases = [[id_as_json(name) for name in senders] for senders in self.phases]
        return {"ok": self.ok, "slots": self.slots, **vars(self), "phases": phases}


class _Bundles:
    """The paper's accounting: a frame delivers all that its sender holds."""

    def __init__(self, uavs: int, holders: Ints, seed: int) -> None:
        self._has = np.arange(uavs)[:, None] == holders

    @property
    def held(self) -> Ints:
        return np.asarray(self._has.sum(axis=1))

    def pass_on(self, phase: int, senders: Ints, source: Ints) -> None:
        self._has[source >= 0] |= self._has[source[source >= 0]]


class _CodedPackets:
    """A frame carries one packet's worth of real bytes: a random combination of what its sender holds."""

    def __init__(self, uavs: int, holders: Ints, seed: int) -> None:
        count, self._key = len(holders), stream(seed, "coding")
        self._holdings = Holdings(uavs, count, _PACKET_BYTES, MemoryStore())
        self._holdings.columns([0])
        self._holdings.sizes[0] = count
        self._content = hashlib.shake_128(str(seed).encode()).digest(count * _PACKET_BYTES)
        packets = np.frombuffer(self._content, np.uint8).reshape(count, -1)
        self._absorb(np.hstack((np.eye(count, dtype=np.uint8), packets)), np.arange(count), holders)

    @property
    def held(self) -> Ints:
        return self._holdings.totals[:, 0].copy()

    def pass_on(self, phase: int, senders: Ints, source: Ints) -> None:
        rows = np.empty((len(senders), self._holdings.width + _PACKET_BYTES), np.uint8)
        for row, sender in zip(rows, senders.tolist(), strict=True):
            self._holdings.recode(sender, 0, mix(mix(self._key, phase), sender), row)
        hearers = np.flatnonzero(source >= 0)
        self._absorb(rows, senders.searchsorted(source[hearers]), hearers)

    def _absorb(self, rows: Bytes, row_heard: Ints, hearers: Ints) -> None:
        _, completed = self._holdings.absorb(rows, np.zeros(len(rows), np.int64), row_heard, hearers)
        if any(self._holdings.get(uav, 0) != self._content for uav, _ in completed):
            raise RuntimeError("decoded packets differ from those sent")


def disseminate(
    formation: Formation,
    holders: Sequence[str | int],
    range_m: float,
    *,
    payload: Payload = "coded",
    start: Start = "known",
    method: str | None = None,
    seed: int = 0,
) -> Dissemination:
    """Spread packet k from the k-th holder to every UAV, under SINR.

    With `start="known"` UAVs have the snapshot, but not who holds what, and the default method is `schedule`. With
    `"cold"` they know only their own row and the time, and it is `turns`. Raises InputError for bad input.
    """
    if not 0 < range_m < math.inf:
        raise InputError(f"the range must be a positive number of metres, not {range_m}.")
    if not 0 < len(holders) <= MOST_PACKETS:
        raise InputError(f"give from 1 to {MOST_PACKETS} holders, one for each packet, not {len(holders)}.")
    for name, value, choices in ("payload", payload, get_args(Payload)), ("start", start, get_args(Start)):
        if value not in choices:
            raise InputError(f"there is no {name} {value!r}. {did_you_mean(value, choices)}")
    formation.separation()
    uavs, range_m = len(formation), float(range_m)
    packets = (_CodedPackets if payload == "coded" else _Bundles)(uavs, formation.rows(holders), seed)
    method = method or ("schedule" if start == "known" else "turns")
    policy: Policy = plugins.load("policies", method)
    ranges_m = np.full(uavs, range_m)
    layout = Layout(np.arange(uavs), formation.positions, ranges_m) if start == "known" else None
    schedule = policy(Knowledge(uavs, layout))

    phases: list[list[str]] = []
    held, useful = packets.held, 0
    while held.min() < len(holders) and len(phases) - useful < _IDLE_PERIODS * schedule.period:
        senders = schedule.turn(len(phases)).senders
        senders = senders[held[senders] > 0]
        packets.pass_on(len(phases), senders, decoded_sender(formation.positions, senders, ranges_m, 0.0))
        phases.append([formation.ids[row] for row in senders])
        before, held = held, packets.held
        if (held > before).any():
            useful = len(phases)
    reason = None
    if lacking := np.count_nonzero(held < len(holders)):
        clusters = cluster_count(formation.positions, range_m)
        cause = f": the formation is in {clusters} clusters at {range_m:g} m. Heal it first" if clusters > 1 else ""
        reason = f"{lacking} of {uavs} UAVs never get every packet{cause}."
    return Dissemination(phases[:useful], method, payload, start, reason)
