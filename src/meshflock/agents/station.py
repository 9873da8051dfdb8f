"""The ground station: the only agent that decides who is gone and who moves."""

import contextlib

import numpy as np

from meshflock.agents.agent import Event, Inputs, Outputs
from meshflock.agents.briefing import Briefing
from meshflock.agents.commander import Commander, Planning
from meshflock.agents.legs import Corridors
from meshflock.agents.messages import Status, encode_rows
from meshflock.agents.pilot import Pilot
from meshflock.agents.relay_site import RelaySite
from meshflock.healing.rollcall import RollCall
from meshflock.radio.frames import Kind, MalformedFrameError, each_frame, wrap
from meshflock.radio.timing import ground_slots_taken, next_multiple
from meshflock.radio.traffic import Channel, Transmission


class Station:
    def __init__(self, briefing: Briefing, site: RelaySite | None) -> None:
        self._briefing = briefing
        self._rollcall = RollCall(briefing.vehicles, briefing.heartbeat + briefing.ground.cycle)
        self._commander = Commander(briefing, self._rollcall)
        self._pilot = Pilot(site) if site else None
        self._picture: dict[str, object] = {}

    def step(self, inputs: Inputs) -> Outputs:
        phase, briefing, commander = inputs.phase, self._briefing, self._commander
        out = Outputs(wake=next_multiple(phase, briefing.ground.cycle))
        for (kind, sender, body), _ in each_frame(inputs.heard, briefing.station):
            if kind == Kind.STATUS and sender < briefing.vehicles:
                with contextlib.suppress(MalformedFrameError):
                    self._hear(phase, sender, Status.decode(body, briefing.vehicles))
        for key, result in inputs.finished:
            if isinstance(key, Planning):
                commander.planned(phase, key, result, out)
            elif self._pilot:
                self._pilot.planned(phase, result, None if commander.deliberating else commander.corridors)
        if phase % briefing.ground.cycle == 0:
            self._decide(phase, out)
            self._speak(phase, out)
        return out

    @property
    def _flying_pilot(self) -> Pilot | None:
        return None if self._rollcall.lost[-1] else self._pilot

    def _hear(self, phase: int, sender: int, status: Status) -> None:
        self._rollcall.hear(phase, sender, status.missing)
        if sender < self._briefing.uavs:
            self._commander.hear(phase, sender, status)
        elif self._pilot:
            self._pilot.hear(status)

    def _decide(self, phase: int, out: Outputs) -> None:
        self._rollcall.judge(phase, self._commander.links)
        commander, pilot = self._commander, self._flying_pilot

        def may_start(corridors: Corridors) -> bool:
            return pilot is None or pilot.make_way(phase, commander.corridors, corridors)

        commander.decide(phase, out, may_start)
        if pilot:
            pilot.decide(phase, out)
        lost = np.flatnonzero(self._rollcall.lost).tolist()
        picture = {"lost": lost, "in_flux": self._rollcall.in_flux, "settled": commander.settled}
        if picture != self._picture:
            self._picture = picture
            out.events.append(Event("picture", self._briefing.station, picture))

    def _speak(self, phase: int, out: Outputs) -> None:
        bodies, owing = [], np.zeros(self._briefing.vehicles, np.bool_)
        owing[: self._briefing.uavs] = self._commander.owing(phase)
        if order := self._commander.order_to_send(phase):
            bodies.append((Kind.ORDER, order.encode()))
        if pilot := self._flying_pilot:
            owing[-1] = pilot.owing(phase)
            if waypoint := pilot.waypoint_to_send():
                bodies.append((Kind.WAYPOINT, waypoint.encode()))
        if called := self._rollcall.call(phase, owing, self._briefing.ground.slots).tolist():
            bodies.append((Kind.CALL, encode_rows(called)))
        slot, station = 0, self._briefing.station
        for kind, body in bodies:
            frame = wrap(kind, station, body)
            out.sent.append(Transmission(Channel.GROUND, station, frame, slot))
            slot += ground_slots_taken(frame)
