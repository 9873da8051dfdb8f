"""A batch of the swarm's UAVs: they beacon, spread files, report missing neighbours and fly the station's orders."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from meshflock.agents.agent import Event, Inputs, Outputs
from meshflock.agents.briefing import Briefing
from meshflock.agents.descent import Descent
from meshflock.agents.learning.site import RelaySite
from meshflock.agents.messages import (
    MESH_HEAD,
    MOST_MISSING,
    SERIALS,
    Order,
    Status,
    Times,
    decode_rows,
    split_mesh_body,
    unpack_frames,
)
from meshflock.agents.snapshot import to_centimetres
from meshflock.agents.swarm.deputies import LINKED, STALE_BEACONS, Deputies
from meshflock.agents.swarm.following import Following
from meshflock.agents.swarm.hearing import Hearing
from meshflock.agents.swarm.sharing import Sharing, mesh_body_bytes
from meshflock.agents.swarm.spares import Spares
from meshflock.agents.swarm.standing import Standing
from meshflock.core.arrays import Bools, Floats, Ints
from meshflock.dissemination.blocks import BlockStore
from meshflock.dissemination.spreader import Told
from meshflock.radio.frames import Frame, Kind, MalformedFrameError, each_frame, unwrap, wrap
from meshflock.radio.timing import next_multiple
from meshflock.radio.traffic import Channel, Transmission

MISSED_BEACONS = 3
"""So many turns in a row, and a neighbour is reported missing."""

_ORDERS = Kind.ORDER, Kind.WEIGHTS, Kind.SNAPSHOT, Kind.LAND


class Uavs:
    """A `uav` is counted from the first one hosted, and a `row` from the formation's first."""

    def __init__(
        self,
        briefing: Briefing,
        rows: range,
        places: Floats,
        store: BlockStore,
        phase: int,
        stored: Sequence[bytes],
        site: RelaySite | None,
    ) -> None:
        """`places` are these UAVs' own exact first positions. They start in `phase`, with the records `stored`."""
        self._briefing, self._rows = briefing, rows
        self._following = Following(briefing, rows, places, stored)
        self._descent = Descent(rows)
        self._deputies = Deputies(briefing, rows, phase)
        self._sharing = Sharing(briefing, rows, store)
        self._spares = Spares(site, rows, phase, stored)
        self._scheduled: object = None
        """The cohorts whose schedules `_sharing` has been given."""
        self._hearing = Hearing(rows, phase)

    def step(self, inputs: Inputs) -> Outputs:
        phase, briefing, following, out = inputs.phase, self._briefing, self._following, Outputs()
        if self._scheduled is None:
            out.setpoints = following.setpoints.copy()
        self._reschedule(phase)
        for key, result in inputs.finished:
            following.change(out, partial(Standing.on_derived, key=key, derived=result))
        called, call_hearers = self._listen(inputs, out)
        self._sharing.begin(phase, inputs.new_files, out)
        if any(standing.start for standing, _ in following.cohorts):
            following.change(out, partial(Standing.at, phase=phase))
        self._reschedule(phase)

        every = briefing.radio.beacon_every
        for parcel in inputs.new_files:
            self._spares.busy_at[parcel.node - self._rows.start] = phase
        for standing, cohort in following.cohorts:
            members = self._spares.staying(cohort)
            if phase % every == 0:
                self._send_beacons(standing, members, inputs, out)
            elif phase <= self._sharing.busy_until:
                bodies = self._sharing.packets(phase, standing.schedules, members, inputs.positions)
                self._send_on_mesh(Kind.PACKET, standing, bodies, inputs.positions, out)
                for uav, _ in bodies:
                    self._spares.busy_at[uav] = phase
            if called:
                self._send_statuses(standing, members & call_hearers, called, inputs, out, even_without_news=True)
            if unasked := briefing.ground.unasked(phase):
                self._send_statuses(standing, members, unasked, inputs, out, briefing.heartbeat_due(phase))

        starts = (standing.start for standing, _ in following.cohorts if standing.start)
        out.patient = self._sharing.own_schedule is not None
        out.wake = min(self._sharing.next_phase(phase), next_multiple(phase, briefing.ground.turn), *starts)
        self._spares.step(inputs, following.setpoints, out)
        self._descent.step(phase, out)
        return out

    def _reschedule(self, phase: int) -> None:
        if self._scheduled is not (cohorts := self._following.cohorts):
            self._scheduled = cohorts
            self._sharing.rescheduled(phase, [standing.schedules for standing, _ in cohorts])

    def _listen(self, inputs: Inputs, out: Outputs) -> tuple[Sequence[int], Bools]:
        """Returns the rows that the station called, and a mask of the UAVs that heard the call."""
        phase, briefing, first = inputs.phase, self._briefing, self._rows.start
        tables, packets, hops = list[Told](), list[Told](), list[int]()
        called: Sequence[int] = ()
        call_hearers = np.zeros(briefing.uavs, np.bool_)
        for frame, hearers in each_frame(inputs.heard, first):
            kind, sender, body = frame
            try:
                if kind == Kind.PACKET and sender < briefing.uavs:
                    _, place, packet = split_mesh_body(body)
                    packets.append(Told(sender, packet, hearers, place))
                    self._spares.busy_at[hearers] = phase
                elif kind == Kind.BEACON and sender < briefing.uavs:
                    _, place, rest = split_mesh_body(body)
                    times, rest = Times.decode(rest)
                    its_hops, rest = self._deputies.hear_beacon(phase, sender, rest, hearers)
                    tables.append(Told(sender, rest, hearers, place))
                    hops.append(its_hops)
                    self._following.change(out, partial(Standing.on_times, times=times), hearers)
                elif kind == Kind.PASSED and sender < briefing.uavs:
                    for passed in unpack_frames(split_mesh_body(body)[2]):
                        self._hear_order(phase, unwrap(passed), self._deputies.wards_of(sender, hearers), out)
                elif sender == briefing.station:
                    self._deputies.station_heard_at[hearers] = phase
                    self._hear_order(phase, frame, hearers, out)
                    if kind == Kind.CALL:
                        called = decode_rows(body, briefing.vehicles)
                        call_hearers[hearers + first] = True
                    elif kind == Kind.WAYPOINT:
                        self._spares.hear(inputs, body, hearers, self._following.cohorts, out)
                elif kind not in (Kind.MODEL, Kind.REPORT):  # which are for a spare
                    raise MalformedFrameError("not a frame that a UAV can use")
            except MalformedFrameError:
                out.events += [Event("corrupt_frame", first + uav, {}) for uav in hearers.tolist()]
        if tables:
            self._hearing.note(phase, tables, hops)
        self._sharing.hear(phase, inputs.positions, tables, packets, out)
        return called, call_hearers

    def _hear_order(self, phase: int, frame: Frame, hearers: Ints, out: Outputs) -> None:
        if frame.sender != self._briefing.station or frame.kind not in _ORDERS:
            return
        if frame.kind == Kind.ORDER:
            order = Order.decode(frame.body, self._briefing.uavs)
            self._following.change(out, partial(Standing.on_order, order=order, phase=phase), hearers)
        elif frame.kind == Kind.LAND:
            self._descent.hear(frame.body, hearers)
        else:
            self._following.hear_piece(phase, frame.body, hearers, out)
        self._deputies.queue(wrap(*frame), hearers)

    def _beacon_period(self, standing: Standing) -> int:
        """In phases."""
        return standing.schedules.beacons.period * self._briefing.radio.beacon_every

    def _send_on_mesh(
        self, kind: Kind, standing: Standing, bodies: Iterable[tuple[int, bytes]], positions: Floats, out: Outputs
    ) -> None:
        centimetres = b""
        for uav, body in bodies:
            centimetres, row = centimetres or to_centimetres(positions), self._rows.start + uav
            head = MESH_HEAD.pack(standing.snapshot.epoch, centimetres[12 * uav : 12 * uav + 12])
            out.sent.append(Transmission(Channel.MESH, row, wrap(kind, row, head + body)))

    def _send_beacons(self, standing: Standing, members: Bools, inputs: Inputs, out: Outputs) -> None:
        phase, radio, deputies = inputs.phase, self._briefing.radio, self._deputies
        period, room = self._beacon_period(standing), mesh_body_bytes(radio.frame_bytes)
        beacons, passed = [], []
        for row in standing.schedules.beacons.turn(phase // radio.beacon_every).senders.tolist():
            if not members[row]:
                continue
            uav = row - self._rows.start
            # Where a phase holds one frame, passing orders on takes every other beacon's place.
            spare = radio.frames_per_phase - 1 or phase // period % 2
            bodies = deputies.passed_on(uav, phase, STALE_BEACONS * period, room, spare) if spare else []
            passed += [(uav, body) for body in bodies]
            if len(bodies) < radio.frames_per_phase:
                head = standing.news.encode()
                head += self._plea(standing, row, inputs) if deputies.is_cut_off(uav, phase) else LINKED
                beacons.append((uav, head + self._sharing.table(uav, len(head))))
        self._send_on_mesh(Kind.BEACON, standing, beacons, inputs.positions, out)
        self._send_on_mesh(Kind.PASSED, standing, passed, inputs.positions, out)

    def _plea(self, standing: Standing, row: int, inputs: Inputs) -> bytes:
        uav, phase, period = row - self._rows.start, inputs.phase, self._beacon_period(standing)
        hops = self._hearing.ways_out(row, standing.schedules.beacons, phase - STALE_BEACONS * period)
        status = self._status(standing, row, inputs, (), serial=1 + phase // period % SERIALS)
        return self._deputies.plea(uav, phase, STALE_BEACONS * period, hops, status)

    def _send_statuses(
        self,
        standing: Standing,
        members: Bools,
        rows: Sequence[int],
        inputs: Inputs,
        out: Outputs,
        even_without_news: bool,
    ) -> None:
        """`rows` are those whose turn it is, in order."""
        phase, first, slots = inputs.phase, self._rows.start, self._briefing.ground.answering(rows)
        mine = [row for row in slots if row in self._rows and members[row]]
        missing = self._missing_neighbours(standing, mine, phase)
        for row in mine if even_without_news else missing:
            if not self._deputies.has_deputy(row - first, phase):
                status = self._status(standing, row, inputs, missing.get(row, ()))
                out.sent.append(Transmission(Channel.GROUND, row, status, slots[row]))
        for uav, row, status in self._deputies.statuses(phase, STALE_BEACONS * self._beacon_period(standing), members):
            if row in slots:
                out.sent.append(Transmission(Channel.GROUND, first + uav, status, slots[row]))

    def _status(self, standing: Standing, row: int, inputs: Inputs, missing: Sequence[int], serial: int = 0) -> bytes:
        uav, snapshot = row - self._rows.start, standing.snapshot
        setpoint = self._following.setpoints[uav]
        in_place, on_its_way = self._following.progress(uav, inputs.phase, inputs.positions[uav])
        flags = in_place, standing.disagrees, standing.working or on_its_way, serial
        status = Status(snapshot.epoch, snapshot.digest, standing.acknowledged, *flags)
        if snapshot.placed[row]:
            return wrap(Kind.STATUS, row, status._replace(missing=tuple(missing[:MOST_MISSING])).encode())
        return wrap(Kind.POSITION, row, to_centimetres(setpoint) + status.encode())

    def _missing_neighbours(self, standing: Standing, rows: Sequence[int], phase: int) -> dict[int, list[int]]:
        """By row. A UAV watches those whose beacons the schedule promises it, and none while the swarm is in flight."""
        overdue = phase - MISSED_BEACONS * self._beacon_period(standing)
        return self._hearing.missing(rows, standing.schedules.beacons, overdue) if overdue > standing.still_from else {}
