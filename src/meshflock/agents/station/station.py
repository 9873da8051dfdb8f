"""The ground station: the only agent that decides who is gone and who moves."""

import contextlib
from collections.abc import Sequence

import numpy as np

from meshflock.agents.agent import Event, Inputs, Outputs
from meshflock.agents.briefing import Briefing
from meshflock.agents.learning.frames import RelayStatus, encode_waypoints
from meshflock.agents.learning.site import RelaySite
from meshflock.agents.messages import MANUAL, SURVEY, Status, Terms, encode_rows, split_position
from meshflock.agents.orders.attachments import PIECE_SLOTS, encode_piece
from meshflock.agents.station.commander import Commander
from meshflock.agents.station.desk import Desk
from meshflock.agents.station.operator import Command, Wishes
from meshflock.agents.station.pilot import Crew, Pilot
from meshflock.agents.swarm.deputies import SILENT_CYCLES, STALE_BEACONS
from meshflock.healing.rollcall import RollCall
from meshflock.radio.frames import Kind, MalformedFrameError, each_frame, wrap
from meshflock.radio.timing import ground_slots_taken, next_multiple
from meshflock.radio.traffic import Channel, Transmission


class Station:
    def __init__(self, briefing: Briefing, site: RelaySite | None, phase: int, stored: Sequence[bytes]) -> None:
        """It starts in `phase`, with the records `stored`."""
        self._briefing = briefing
        self._rollcall = RollCall(briefing.vehicles, briefing.heartbeat + briefing.ground.cycle, phase)
        self._wishes = Wishes(briefing.station, stored)
        self._commander = Commander(briefing, self._rollcall, self._wishes, phase, stored)
        self._pilot = Pilot(site, stored) if site else None
        if self._pilot:
            self._commander.spare(self._pilot.spares)
            self._rollcall.lost[self._pilot.spares] = False  # The stored orders list them with the lost.
        self._desk = Desk(briefing, self._wishes, self._commander, self._pilot)
        self._picture: dict[str, object] = {}

    @property
    def holding(self) -> bool:
        return self._wishes.holding

    def command(self, command: Command) -> None:
        """Takes effect in the next step. Raises InputError if it is refused."""
        self._desk.take(command)

    def step(self, inputs: Inputs) -> Outputs:
        phase, briefing, commander = inputs.phase, self._briefing, self._commander
        out = Outputs(wake=next_multiple(phase, briefing.ground.cycle))
        for (kind, sender, body), _ in each_frame(inputs.heard, briefing.station):
            with contextlib.suppress(MalformedFrameError):
                if kind in (Kind.STATUS, Kind.POSITION) and sender < briefing.uavs:
                    centimetres, status = split_position(body) if kind == Kind.POSITION else (b"", body)
                    self._hear(phase, sender, Status.decode(status, briefing.vehicles), centimetres)
                elif kind == Kind.RELAYING and sender < briefing.vehicles and self._pilot:
                    self._pilot.hear(phase, sender, RelayStatus.decode(body), commander.snapshot, out)
                    self._rollcall.hear(phase, sender, ())
                    commander.spare(self._pilot.spares)
        for key, result in inputs.finished:
            if isinstance(key, Terms):
                commander.planned(phase, key, result, out)
            elif isinstance(key, Crew) and self._pilot:
                self._pilot.planned(key, result)
        if phase % briefing.ground.cycle == 0:
            self._decide(phase, out)
            self._speak(phase, out)
        return out

    def _hear(self, phase: int, sender: int, status: Status, centimetres: bytes) -> None:
        self._rollcall.hear(phase, sender, status.missing, through_deputy=bool(status.serial))
        self._commander.hear(phase, sender, status, centimetres)

    def _decide(self, phase: int, out: Outputs) -> None:
        commander, period = self._commander, self._commander.beacon_period
        # What a living UAV may need to find a deputy once it loses the ground link, and to replace one.
        graces = SILENT_CYCLES * self._briefing.ground.cycle + 2 * period, 3 * STALE_BEACONS * period
        self._rollcall.judge(phase, commander.links, *graces)
        pilot = self._pilot
        self._desk.step(phase, self._rollcall.lost, out)
        commander.decide(phase, out, pilot.make_way if pilot else lambda _: True)
        if pilot:
            pilot.decide(
                phase, self._rollcall.lost, commander.corridors, commander.deliberating, self._wishes.holding, out
            )
            pilot.seek_spare(phase, commander.snapshot if commander.settled else None, out)
        lost = np.flatnonzero(self._rollcall.lost).tolist()
        picture = {"lost": lost, "in_flux": self._rollcall.in_flux, "settled": commander.settled}
        if picture != self._picture:
            self._picture = picture
            out.events.append(Event("picture", self._briefing.station, picture))

    def _speak(self, phase: int, out: Outputs) -> None:
        bodies, owing = [], np.zeros(self._briefing.vehicles, np.bool_)
        owing[: self._briefing.uavs] = self._commander.owing(phase)
        directive, with_attachment = self._commander.to_send(phase) or (None, False)
        if self._wishes.land_body:
            bodies.append((Kind.LAND, self._wishes.land_body))
            directive = None
        if directive:
            bodies.append((Kind.ORDER, directive.order.encode()))
        if pilot := self._pilot:
            owing[pilot.owing(phase)] = True
            if waypoints := pilot.waypoints_to_send():
                bodies.append((Kind.WAYPOINT, encode_waypoints(waypoints)))
        slot, slots, station = 0, self._briefing.ground.slots, self._briefing.station
        # Even a call of nobody tells the UAVs that they have the ground link.
        bodies.append((Kind.CALL, encode_rows(self._rollcall.call(phase, owing, slots).tolist())))
        for kind, body in bodies:
            frame = wrap(kind, station, body)
            out.sent.append(Transmission(Channel.GROUND, station, frame, slot))
            slot += ground_slots_taken(frame)
        if directive and directive.attachment and with_attachment:
            kind = Kind.SNAPSHOT if directive.order.terms.planner in (SURVEY, MANUAL) else Kind.WEIGHTS
            for start in range(slot, slots - PIECE_SLOTS + 1, PIECE_SLOTS):
                piece = encode_piece(directive.order.times.number, directive.attachment, phase * slots + start)
                out.sent.append(Transmission(Channel.GROUND, station, wrap(kind, station, piece), start))
