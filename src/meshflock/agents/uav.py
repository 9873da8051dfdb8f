"""A batch of the swarm's UAVs: they beacon, spread files, report missing neighbours and fly the station's orders."""

import contextlib
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from meshflock.agents.agent import Inputs, Job, Outputs
from meshflock.agents.briefing import IN_PLACE_M, Briefing
from meshflock.agents.messages import MESH_HEAD, MOST_MISSING, Order, Status, Times, decode_rows, split_mesh_body
from meshflock.agents.sharing import Sharing
from meshflock.agents.snapshot import to_centimetres
from meshflock.agents.standing import Standing
from meshflock.core.arrays import Bools, Floats, Ints
from meshflock.core.motion import lengths
from meshflock.dissemination.blocks import BlockStore
from meshflock.dissemination.spreader import Told
from meshflock.radio.frames import Kind, MalformedFrameError, each_frame, wrap
from meshflock.radio.timing import next_multiple
from meshflock.radio.traffic import Channel, Transmission

MISSED_BEACONS = 3
"""So many turns in a row, and a neighbour is reported missing."""


class Uavs:
    def __init__(self, briefing: Briefing, rows: range, places: Floats, store: BlockStore) -> None:
        """`places` are these UAVs' own exact positions in the first snapshot."""
        self._briefing, self._rows, self._first_places = briefing, rows, places
        self._setpoints = places.copy()
        self._announce = True
        hosted = np.zeros(briefing.uavs, np.bool_)
        hosted[rows.start : rows.stop] = True
        self._cohorts: list[tuple[Standing, Bools]] = [(Standing.first(briefing), hosted)]
        """Each standing, with a mask over all rows of the hosted UAVs that hold it."""
        self._sharing = Sharing(briefing, rows, store)
        self._reschedule(0)
        self._heard_at = np.zeros((len(rows), briefing.uavs), np.uint32)

    def step(self, inputs: Inputs) -> Outputs:
        phase, briefing, out = inputs.phase, self._briefing, Outputs()
        for key, result in inputs.finished:
            self._change(phase, out, partial(Standing.on_derived, key=key, derived=result))
        called = self._listen(inputs, out)
        self._sharing.begin(phase, inputs.new_files, out)
        if any(standing.start for standing, _ in self._cohorts):
            self._change(phase, out, lambda standing: standing.at(briefing, phase))

        every = briefing.radio.beacon_every
        if phase % every == 0:
            self._send_beacons(phase // every, inputs.positions, out)
        elif phase <= self._sharing.busy_until:
            self._send_packets(phase, inputs.positions, out)
        if called:
            self._send_statuses(called, inputs, out, even_without_news=True)
        if unasked := briefing.ground.unasked(phase):
            slots = {row: slot for slot, row in enumerate(unasked) if row in self._rows}
            self._send_statuses(slots, inputs, out, even_without_news=briefing.heartbeat_due(phase))

        if self._announce:
            out.setpoints, self._announce = self._setpoints.copy(), False
        starts = (standing.start for standing, _ in self._cohorts if standing.start)
        mesh = phase + 1 if phase < self._sharing.busy_until else next_multiple(phase, every)
        out.wake = min(mesh, next_multiple(phase, briefing.ground.turn), *starts)
        return out

    def _listen(self, inputs: Inputs, out: Outputs) -> dict[int, int]:
        """Returns the slot in which each UAV that was called is to answer."""
        phase, briefing = inputs.phase, self._briefing
        tables, packets, called = [], [], {}
        for (kind, sender, body), hearers in each_frame(inputs.heard, self._rows.start):
            with contextlib.suppress(MalformedFrameError):
                if kind == Kind.PACKET and sender < briefing.uavs:
                    _, place, packet = split_mesh_body(body)
                    packets.append(Told(sender, packet, hearers, place))
                elif kind == Kind.BEACON and sender < briefing.uavs:
                    _, place, rest = split_mesh_body(body)
                    times, table = Times.decode(rest)
                    tables.append(Told(sender, table, hearers, place))
                    self._heard_at[hearers, sender] = phase
                    self._change(phase, out, partial(Standing.on_times, briefing=briefing, times=times), hearers)
                elif kind == Kind.ORDER and sender == briefing.station:
                    order = Order.decode(body, briefing.uavs)
                    self._change(
                        phase, out, partial(Standing.on_order, briefing=briefing, order=order, phase=phase), hearers
                    )
                elif kind == Kind.CALL and sender == briefing.station:
                    heard_it = set((hearers + self._rows.start).tolist())
                    named = decode_rows(body, briefing.vehicles)[: briefing.ground.slots]
                    called = {row: slot for slot, row in enumerate(named) if row in heard_it}
        self._sharing.hear(phase, inputs.positions, tables, packets, out)
        return called

    def _change(
        self, phase: int, out: Outputs, step: Callable[[Standing], Standing], hearers: Ints | None = None
    ) -> None:
        """Take these UAVs, or all, one step along the chain of orders."""
        steps = [step(standing) for standing, _ in self._cohorts]
        if all(after is before for after, (before, _) in zip(steps, self._cohorts, strict=True)):
            return
        chosen = np.full(self._briefing.uavs, hearers is None)
        if hearers is not None:
            chosen[hearers + self._rows.start] = True
        merged: dict[Standing, Bools] = {}
        for after, (before, members) in zip(steps, self._cohorts, strict=True):
            for standing, part in (before, members & ~chosen), (after, members & chosen):
                if part.any():
                    merged[standing] = merged.get(standing, part) | part
                    self._act_on(before, standing, part, out)
        self._cohorts = list(merged.items())
        self._reschedule(phase)

    def _reschedule(self, phase: int) -> None:
        self._sharing.rescheduled(phase, [standing.schedules for standing, _ in self._cohorts])

    def _act_on(self, before: Standing, after: Standing, members: Bools, out: Outputs) -> None:
        if after.deriving and after.deriving != before.deriving:
            out.jobs.append(Job(after.deriving, partial(after.deriving.run, self._briefing)))
        if after.snapshot != before.snapshot:
            hosted = members[self._rows.start : self._rows.stop]
            moved = after.snapshot.positions[members] - self._briefing.first.positions[members]
            self._setpoints[hosted], self._announce = self._first_places[hosted] + moved, True

    def _mesh_frames(
        self, kind: Kind, standing: Standing, positions: Floats, bodies: Iterable[tuple[int, bytes]]
    ) -> list[Transmission]:
        centimetres, first, epoch = to_centimetres(positions), self._rows.start, standing.snapshot.epoch
        return [
            Transmission(
                Channel.MESH,
                first + uav,
                wrap(kind, first + uav, MESH_HEAD.pack(epoch, centimetres[12 * uav : 12 * uav + 12]) + body),
            )
            for uav, body in bodies
        ]

    def _send_beacons(self, turn: int, positions: Floats, out: Outputs) -> None:
        for standing, members in self._cohorts:
            times = standing.news.encode()
            uavs = [
                row - self._rows.start for row in standing.schedules.beacons.turn(turn).senders.tolist() if members[row]
            ]
            bodies = ((uav, times + self._sharing.table(uav, len(times))) for uav in uavs)
            out.sent += self._mesh_frames(Kind.BEACON, standing, positions, bodies)

    def _send_packets(self, phase: int, positions: Floats, out: Outputs) -> None:
        for standing, members in self._cohorts:
            if bodies := self._sharing.packets(phase, standing.schedules, members, positions):
                out.sent += self._mesh_frames(Kind.PACKET, standing, positions, bodies)

    def _send_statuses(self, slots: dict[int, int], inputs: Inputs, out: Outputs, even_without_news: bool) -> None:
        for standing, members in self._cohorts:
            missing = self._missing_neighbours(standing, members, inputs.phase)
            rows = [row for row in slots if (even_without_news or row in missing) and members[row]]
            if not rows:
                continue
            in_place = (lengths(inputs.positions - self._setpoints) <= IN_PLACE_M).tolist()
            for row in rows:
                status = Status(
                    standing.snapshot.epoch,
                    standing.snapshot.digest,
                    standing.acknowledged,
                    in_place[row - self._rows.start],
                    standing.disagrees,
                    tuple(missing.get(row, ())[:MOST_MISSING]),
                )
                out.sent.append(Transmission(Channel.GROUND, row, wrap(Kind.STATUS, row, status.encode()), slots[row]))

    def _missing_neighbours(self, standing: Standing, members: Bools, phase: int) -> dict[int, list[int]]:
        """By row. A UAV watches those whose beacons the schedule promises it, and none while the swarm is in flight."""
        beacons = standing.schedules.beacons
        overdue = phase - MISSED_BEACONS * beacons.period * self._briefing.radio.beacon_every
        missing: dict[int, list[int]] = {}
        if overdue > standing.still_from:
            watched = beacons.pairs[members[beacons.pairs[:, 1]]]
            silent = self._heard_at[watched[:, 1] - self._rows.start, watched[:, 0]] < overdue
            for neighbour, row in watched[silent].tolist():
                missing.setdefault(row, []).append(neighbour)
        return missing
