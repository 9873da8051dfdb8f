"""The paper's tables in a mission, for the policies that decide in each phase who sends: the GNN and the baselines."""

from collections.abc import Sequence

import numpy as np

from meshflock.agents.briefing import Briefing
from meshflock.core.arrays import NO_ROWS, Floats, Ints, with_room
from meshflock.core.motion import lengths
from meshflock.dissemination.holdings import Holdings
from meshflock.dissemination.local import LONG_AGO, NOBODY, ROW, TOLD_ROWS, LocalTables, Records, uav_keys
from meshflock.dissemination.neighbours import Neighbours
from meshflock.dissemination.spreader import Told, receptions

_TOLD_FIELDS = ["vx", "vy", "vz", "held", "sketch"]
PREFACE = np.dtype([("addressee", "<i2"), *((name, ROW[name]) for name in _TOLD_FIELDS)])
"""Opens every packet: whom it addresses, and what the frame's head does not say of its sender's own row."""
_FORGOTTEN_AFTER = 8  # periods of the beacons
_STILL_TO_COME = 8  # phases' worth of packets


class Contention:
    """UAVs are counted from the first one hosted. Their tables count time in data phases, here called turns."""

    def __init__(self, briefing: Briefing, rows: range, holdings: Holdings) -> None:
        self._briefing, self._holdings, self._ranges_m = briefing, holdings, briefing.ranges_m[rows.start : rows.stop]
        self.tables = LocalTables(rows, briefing.uavs, uav_keys(briefing.seed, "policy", rows), self._ranges_m, True)
        self._near, self._near_at = Neighbours(len(rows)), NO_ROWS
        """By line, the turn in which the UAV last heard that neighbour from within its own range."""
        self._velocities = np.zeros((len(rows), 3))
        self._positions: Floats = self._velocities
        self._at_last_beacon: Floats | None = None

    def observe(self, phase: int, turn: int, positions: Floats) -> None:
        """Each UAV brings its own row up to date."""
        radio = self._briefing.radio
        # Speeds come from the beacon phases alone, in which every UAV is stepped whatever its batch.
        if phase % radio.beacon_every == 0:
            if self._at_last_beacon is not None:
                self._velocities = (positions - self._at_last_beacon) / (radio.beacon_every * radio.phase_s)
            self._at_last_beacon = positions.copy()
        self._positions = positions
        self.count(turn)

    def count(self, turn: int) -> None:
        """A policy knows one packet a phase, so holdings are counted in phases."""
        held = -(-self._holdings.totals[:, 0] // self._briefing.radio.frames_per_phase)
        self.tables.refresh(turn, self._positions, self._velocities, held, self._holdings.sketches)

    def neighbours(self, turn: int, uavs: Ints, beacon_period: int) -> tuple[Ints, Ints]:
        """Each of these UAVs, paired with every row that it has lately heard and can reach."""
        turns = _FORGOTTEN_AFTER * beacon_period * (self._briefing.radio.beacon_every - 1)
        uavs, rows, lines = self._near.of(uavs)
        lately = self._near_at[lines] >= turn - turns
        return uavs[lately], rows[lately]

    def expect(self, uavs: Ints) -> None:
        """No UAV knows how much there is in all. One that took itself to be nearly done would send far too often."""
        self.tables.wanted[uavs] = self.tables.rows["held"][uavs].max(axis=1) + _STILL_TO_COME

    def prefaces(self, turn: int, senders: Ints, addressees: Ints) -> dict[int, bytes]:
        """These UAVs send packets now."""
        own, prefaces = self.tables.tell(turn, senders, 1)[:, 0], np.empty(len(senders), PREFACE)
        prefaces["addressee"], prefaces[_TOLD_FIELDS] = addressees, own[_TOLD_FIELDS]
        return {uav: preface.tobytes() for uav, preface in zip(senders.tolist(), prefaces, strict=True)}

    def beacon_rows(self, turn: int, uav: int, room_bytes: int) -> bytes:
        """The UAV's own row, and as many of its freshest others as fit."""
        count = max(min(room_bytes // ROW.itemsize, TOLD_ROWS), 1)
        (rows,) = self.tables.tell(turn, np.array([uav]), count, with_data=False)
        return bytes(rows[rows["uav"] != NOBODY].tobytes())

    def hear_beacons(self, turn: int, frames: Sequence[Told]) -> None:
        """Each body is what `beacon_rows` gave."""
        rows = np.zeros((len(frames), TOLD_ROWS), ROW)
        rows["uav"] = NOBODY
        for told, frame in zip(rows, frames, strict=True):
            sent = np.frombuffer(frame.body, ROW)[:TOLD_ROWS]
            told[: len(sent)] = sent
        rows["uav"][np.maximum(rows["uav"], rows["parent"]) >= self._briefing.uavs] = NOBODY
        rows["seen"], rows["held"] = rows["seen"].clip(LONG_AGO, turn), rows["held"].clip(0)
        self._hear(turn, frames, rows, with_data=False)

    def hear_prefaces(self, turn: int, frames: Sequence[Told]) -> None:
        """Each body is a preface. A sender's several packets of one phase count as one frame."""
        heard: dict[int, set[int]] = {}
        for frame in frames:
            heard.setdefault(frame.sender, set()).update(frame.hearers.tolist())
        last = {frame.sender: frame for frame in frames}
        frames = [frame._replace(hearers=np.array(sorted(heard[sender]))) for sender, frame in last.items()]
        prefaces, rows = (
            np.frombuffer(b"".join(frame.body for frame in frames), PREFACE),
            np.zeros((len(frames), 1), ROW),
        )
        rows[_TOLD_FIELDS] = prefaces[_TOLD_FIELDS][:, None]
        rows["held"] = rows["held"].clip(0)
        told, hearers, sources = self._hear(turn, frames, rows, with_data=True)
        asked = prefaces["addressee"][told] == self.tables.ids[hearers]
        self.tables.ask(turn, hearers[asked], sources[asked])

    def _hear(self, turn: int, frames: Sequence[Told], rows: Records, with_data: bool) -> tuple[Ints, Ints, Ints]:
        centimetres = np.frombuffer(b"".join(frame.centimetres for frame in frames), "<i4").reshape(-1, 3)
        own = rows[:, 0]
        own["uav"], own["seen"], (own["x"], own["y"], own["z"]) = [each.sender for each in frames], turn, centimetres.T
        told, hearers, senders = receptions(frames)
        self.tables.hear(turn, rows, told, hearers, with_data)
        # Positions are told in whole centimetres.
        near = lengths(centimetres[told] / 100 - self._positions[hearers]) <= self._ranges_m[hearers] + 0.01
        lines = self._near.lines(hearers[near], senders[near])
        self._near_at = with_room(self._near_at, self._near.count)
        self._near_at[lines] = turn
        return told, hearers, senders
