"""The data side of a batch of UAVs: what they put in beacons and data phases, and what they make of what they hear."""

from collections.abc import Sequence

import numpy as np

from meshflock.agents.agent import Event, Outputs
from meshflock.agents.briefing import Briefing
from meshflock.agents.messages import MESH_HEAD
from meshflock.agents.orders.schedules import Schedules, derive_schedules
from meshflock.agents.parcel import Parcel, Portion
from meshflock.agents.swarm.contention import PREFACE, Contention
from meshflock.core.arrays import Bools, Floats
from meshflock.dissemination.blocks import BlockStore
from meshflock.dissemination.files import INDEX_BITS
from meshflock.dissemination.local import ROW, SILENT
from meshflock.dissemination.schedule import Schedule
from meshflock.dissemination.spreader import Spreader, Told, payload_bytes
from meshflock.radio.frames import OVERHEAD
from meshflock.radio.timing import next_multiple

_NO_PREFACE = bytes(PREFACE.itemsize)


def mesh_body_bytes(frame_bytes: int) -> int:
    return frame_bytes - OVERHEAD - MESH_HEAD.size


def file_bytes_a_packet(frame_bytes: int) -> int:
    return payload_bytes(mesh_body_bytes(frame_bytes) - PREFACE.itemsize)


def _promises_listeners(schedules: Schedules) -> bool:
    return isinstance(schedules.data, Schedule) and len(schedules.beacons.pairs) > 0


class Sharing:
    """UAVs are counted from the first one hosted. Bodies here are what follows the mesh's head.

    A beacon's is a count of table rows, those rows, and an account of holdings. A packet's has a preface before it.
    """

    def __init__(self, briefing: Briefing, rows: range, store: BlockStore) -> None:
        self._briefing, self._rows = briefing, rows
        self._body_bytes = mesh_body_bytes(briefing.radio.frame_bytes)
        self._spreader = Spreader(rows, self._body_bytes - PREFACE.itemsize, briefing.seed, store)
        # A mission that follows schedules from its start has no use for the paper's tables.
        scheduled = briefing.first.complete and isinstance(derive_schedules(briefing, briefing.first).data, Schedule)
        self._contention = None if scheduled else Contention(briefing, rows, self._spreader.holdings)
        self._period, self._contending, self._turn, self._changed = 1, False, -1, True
        self._last_method: dict[int, str] = {}
        self._events: list[Event] = []
        self.own_schedule: Schedule | None = None
        """Of a UAV that is hosted alone, unless it contends for the air."""
        self.busy_until = -1
        """After a whole period of the schedule with no change and nothing sent, data phases can be slept through."""

    def rescheduled(self, phase: int, schedules: Sequence[Schedules]) -> None:
        """The hosted UAVs now follow these between them."""
        self._period = max(each.data.period if isinstance(each.data, Schedule) else 1 for each in schedules)
        self._contending = not all(map(_promises_listeners, schedules))
        data, is_alone = schedules[0].data, len(self._rows) == 1 and not self._contending
        self.own_schedule = data if is_alone and isinstance(data, Schedule) else None
        self._stay_awake(phase)

    def next_phase(self, phase: int) -> int:
        """The next in which a hosted UAV may send data, or else that of the next beacons."""
        beacons, schedule = next_multiple(phase, self._briefing.radio.beacon_every), self.own_schedule
        for later in range(phase + 1, min(beacons, self.busy_until + 1)):
            if schedule is None or self._rows.start in schedule.turn(self._turn_of(later)).senders:
                return later
        return beacons

    def hear(
        self, phase: int, positions: Floats, tables: Sequence[Told], packets: Sequence[Told], out: Outputs
    ) -> None:
        """Called first in every step, with the frames that were sent in the phase before."""
        spreader, contention, sent_in = self._spreader, self._contention, self._turn_of(phase - 1)
        self._turn = self._turn_of(phase)
        if tables:
            accounts = [
                Told(sender, body[_rows_end(body) :], hearers, place) for sender, body, hearers, place in tables
            ]
            if spreader.hear_accounts(accounts) or (self._contending and len(spreader.holdings.keys)):
                self._stay_awake(phase)
        if packets:
            start = PREFACE.itemsize
            spreader.hear_packets(
                [Told(sender, body[start:], hearers, place) for sender, body, hearers, place in packets]
            )
            self._changed = True
        if not contention:
            return
        contention.observe(phase, self._turn, positions)
        if tables := [each for each in tables if 1 < _rows_end(each.body) <= len(each.body)]:
            contention.hear_beacons(
                sent_in, [each._replace(body=each.body[1 : _rows_end(each.body)]) for each in tables]
            )
        prefaces = [each._replace(body=each.body[: PREFACE.itemsize]) for each in packets]
        if prefaces := [each for each in prefaces if len(each.body) == PREFACE.itemsize and each.body != _NO_PREFACE]:
            contention.hear_prefaces(sent_in, prefaces)

    def begin(self, phase: int, files: Sequence[Parcel | Portion], out: Outputs) -> None:
        """Called in every step before anything is sent, with the files that are new."""
        spreader, first = self._spreader, self._rows.start
        for file in files:
            if isinstance(file, Parcel):
                spreader.add_file(file.node - first, file.name, file.pieces)
            else:
                spreader.adopt(file.stored)
            if isinstance(file, Parcel) or file.is_last:
                out.events.append(Event("shared", file.node, {"name": file.name, "size": file.size}))
        if files and self._contention:
            self._contention.count(self._turn)
        for uav, key, name, size, pieces in spreader.arrivals:
            out.delivered.append(Parcel(first + uav, name, size, pieces))
            out.events.append(Event("file", first + uav, {"name": name, "size": size, "key": f"{key >> INDEX_BITS:x}"}))
        out.events += [*self._events, *(Event(kind, first + uav, {}) for kind, uav in spreader.faults)]
        spreader.arrivals, spreader.faults, self._events = [], [], []
        if files or self._changed:
            out.holdings, self._changed = spreader.holdings.totals.copy(), False
            self._stay_awake(phase)

    def table(self, uav: int, taken_bytes: int) -> bytes:
        """The UAV's part of a beacon whose body already holds this much."""
        room = self._body_bytes - taken_bytes - 1
        rows = self._contention.beacon_rows(self._turn, uav, room // 3) if self._contention else b""
        return bytes([len(rows) // ROW.itemsize]) + rows + self._spreader.account(uav, room - len(rows))

    def packets(self, phase: int, schedules: Schedules, members: Bools, positions: Floats) -> list[tuple[int, bytes]]:
        """What those UAVs that follow these schedules, a mask over all rows, send in this data phase."""
        if self._contention and not _promises_listeners(schedules):
            bodies = self._contend(self._contention, phase, schedules, members)
        else:
            assert isinstance(schedules.data, Schedule)
            _, speakers, listeners = schedules.data.turn(self._turn)
            mine, frames = members[speakers], self._briefing.radio.frames_per_phase
            packets = self._spreader.packets(phase, speakers[mine] - self._rows.start, listeners[mine], frames)
            bodies = [(uav, _NO_PREFACE + packet) for uav, packet in packets]
        for uav, _ in bodies:
            if self._last_method.get(uav) != schedules.method:
                self._last_method[uav] = schedules.method
                self._events.append(Event("method", self._rows.start + uav, {"name": schedules.method}))
        if bodies:
            self._stay_awake(phase)
        return bodies

    def _contend(
        self, contention: Contention, phase: int, schedules: Schedules, members: Bools
    ) -> list[tuple[int, bytes]]:
        """The policy runs only for UAVs that have something which a neighbour lacks."""
        uavs = np.flatnonzero(members[self._rows.start : self._rows.stop])
        speakers, listeners = contention.neighbours(self._turn, uavs, schedules.beacons.period)
        if not len(owing := np.unique(speakers[self._spreader.tables.owed(speakers, listeners)])):
            return []
        self._stay_awake(phase)
        contention.expect(owing)
        addressees = schedules.data.choose(self._turn, contention.tables, owing)
        senders, addressees = owing[addressees != SILENT], addressees[addressees != SILENT]
        prefaces, sending = contention.prefaces(self._turn, senders, addressees), np.isin(speakers, senders)
        frames = self._briefing.radio.frames_per_phase
        packets = self._spreader.packets(phase, speakers[sending], listeners[sending], frames)
        return [(uav, prefaces[uav] + packet) for uav, packet in packets]

    def _turn_of(self, phase: int) -> int:
        """The number of this data phase, or of the last one."""
        return phase - phase // self._briefing.radio.beacon_every - 1

    def _stay_awake(self, phase: int) -> None:
        self.busy_until = phase + self._period + self._period // (self._briefing.radio.beacon_every - 1) + 2


def _rows_end(beacon: bytes) -> int:
    return 1 + sum(beacon[:1]) * ROW.itemsize
