"""Stands between a vehicle's agent and its airframe: obeys the operator first, and acts by itself when things fail."""

import contextlib
import math
import os
import struct
from collections.abc import Callable

import numpy as np

from meshflock.agents.agent import Event
from meshflock.agents.messages import Times, split_mesh_body, unpack_frames
from meshflock.agents.snapshot import to_centimetres
from meshflock.core.arrays import Floats
from meshflock.deploy import transit
from meshflock.deploy.field.airframe import Airframe, Control
from meshflock.deploy.field.bystander import Bystander, Health
from meshflock.deploy.field.courier import Courier
from meshflock.deploy.field.frames import Activity, Bulletin, Instruction, Telemetry, Verb
from meshflock.deploy.field.helm import Helm
from meshflock.deploy.field.route import RouteClock
from meshflock.deploy.memory import Memory
from meshflock.radio.frames import Kind, MalformedFrameError, unwrap
from meshflock.safety.failsafes import NO_PROBLEM, Airspace, Problem, Readings, diagnose, in_words, response
from meshflock.safety.geometry import STILL, Vector, along, minus, vector
from meshflock.scenario.scenario import Scenario

_CENTIMETRES = struct.Struct("<3i")
_MOVING_TICK_S, _RESTING_TICK_S = 0.1, 0.25
_STALE_START_S = 5.0
_CUT_OFF_S = 2.0
_STARTED = "started"
_TOO_LOW_TO_HOLD_M = 2.0
_TAKEN = {Control.PILOT: Activity.FLOWN_BY_PILOT, Control.AUTOPILOT: Activity.FLOWN_BY_AUTOPILOT}


class Guard:
    def __init__(
        self,
        scenario: Scenario,
        row: int,
        airframe: Airframe,
        memory: Memory,
        now: float,
        digest: bytes,
        entropy: Callable[[int], bytes] = os.urandom,
    ) -> None:
        self._row, self._name, self._airframe = row, scenario.vehicle_ids[row], airframe
        self._settings, self._uavs = scenario.settings.failsafes, len(scenario.formation)
        self._journey = scenario.journey if row < self._uavs and scenario.journey.moves else None
        self._airspace = Airspace(transit.rules_of(scenario), self._settings.fence_slack_m)
        self._listener = Bystander(scenario, row, memory, now, digest, entropy)
        self._helm, self._courier = Helm(scenario, row, airframe), Courier(row, scenario.settings.radio.frame_bytes)
        self._instruction = Instruction(row, 0, Verb.HOLD, self._listener.boot)
        self._released = self._starting = False
        """Whether the operator has let this run of the program move the vehicle, and whether it has yet to arm."""
        self._setpoint: Vector | None = None
        self._setpoint_is_safe, self._agent_lands = True, False
        self._leaving_at: float | None = None
        """When a failsafe landing begins. Nothing calls one off."""
        self._ground_m = min(float(scenario.formation.positions[:, 2].min()), 0.0)
        self._hover_m, self._memory = transit.hover_of(scenario), memory
        self._mesh_heard_at = self._ground_heard_at = self._tick_at = now
        self._route = RouteClock()
        self._follow(now)
        self._look(now)
        if self._state.descending:
            self._instruction = self._instruction._replace(verb=Verb.LAND)
        self.activity, self.problems = Activity.HOLDING if self._state.armed else Activity.ON_GROUND, NO_PROBLEM
        self._news: object = None
        self.events: list[Event] = []

    @property
    def epoch(self) -> float | None:
        return self._listener.epoch

    @property
    def wake(self) -> float:
        return min(self._tick_at, self._listener.wake)

    @property
    def place(self) -> Floats:
        """From the scenario's origin, as of the last `step`."""
        return np.array(self._state.place)

    @property
    def position(self) -> Floats:
        """Likewise, but relative to the route."""
        return np.array(self._here)

    @property
    def target(self) -> Floats:
        """Where the airframe will come to rest, relative to the route."""
        return np.array(self._state.target)

    @property
    def mesh_silent(self) -> bool:
        """Whether the agent is not to be heard, so that the swarm heals without this vehicle."""
        with_the_rest = self._leaving_at is None and (self._listener.bulletin.ending or self._agent_lands)
        return self._is_destroyed or not (self._state.armed or with_the_rest or self.epoch is None)

    def hear(self, now: float, frame: bytes) -> None:
        """Any frame that the link has proved."""
        with contextlib.suppress(MalformedFrameError):
            kind, sender, body = unwrap(frame)
            if kind == Kind.INSTRUCTION:
                self._ground_heard_at = now
                self._read(now, frame)
            elif kind in (Kind.BEACON, Kind.PACKET, Kind.PASSED) and sender < self._uavs and sender != self._row:
                self._hear_neighbour(now, kind, sender, body)

    def obey(self, now: float, setpoint: Floats | None, landing: bool) -> None:
        """The agent's outputs. They count only while the operator lets the mission run."""
        if setpoint is not None:
            ground = np.array([(0.0, 0.0, self._ground_m)])
            new = vector(transit.launch_targets(setpoint.reshape(1, 3), ground, self._hover_m)[0])
            if new != self._setpoint:
                self._setpoint, self._tick_at = new, now
                self._setpoint_is_safe = self._airspace.allows(self._state.place, along(new, self._offset, 1.0))
        if landing:
            self._agent_lands, self._tick_at = True, now

    def step(self, now: float, health: Health) -> list[bytes]:
        """Frames for the ground channel. Before `wake` it only looks where the vehicle is."""
        self._look(now)
        if now < self.wake:
            return []
        self._decide(now, health)
        self._look(now)
        state, frames = self._state, []
        self._tick_at = now + (_RESTING_TICK_S if state.at_rest else _MOVING_TICK_S)
        if (news := (self.activity, state.at_rest, self.problems, self._instruction.number)) != self._news:
            self._news = news
            self._listener.hurry(now)
        cut_off = now - self._ground_heard_at > _CUT_OFF_S
        if now >= self._listener.wake:
            frames.append(self._listener.send(now, health, self._report()))
            if cut_off:
                self._courier.pass_up(self._row, frames[0])
        return frames if cut_off else frames + self._courier.for_the_station()

    def passed_on(self, now: float) -> list[bytes]:
        """Frames for the mesh, after a `step`: instructions and telemetry of UAVs that have no ground link."""
        in_mesh = self._row < self._uavs and self.epoch is not None and not self.mesh_silent
        return self._courier.for_the_mesh(now, to_centimetres(self.position)) if in_mesh else []

    @property
    def _is_destroyed(self) -> bool:
        return bool(self._listener.bulletin.destroyed >> self._row & 1)

    def _look(self, now: float) -> None:
        self._state = state = self._airframe.state(now)
        self._offset = self._route.offset(self._journey, now) if self._journey else STILL
        self._here = minus(state.place, self._offset) if self._journey else state.place

    def _follow(self, now: float) -> None:
        if self._journey and self._route != (route := self._listener.bulletin.route):
            self._route = route
            self._airframe.follow(now, route)

    def _hear_neighbour(self, now: float, kind: int, sender: int, body: bytes) -> None:
        _, centimetres, rest = split_mesh_body(body)
        x, y, z = _CENTIMETRES.unpack(centimetres)
        self._mesh_heard_at = now
        self._helm.neighbours.see(now, sender, (x / 100, y / 100, z / 100))
        if kind == Kind.BEACON:
            self._courier.hear_beacon(now, sender, Times.decode(rest)[1])
        elif kind == Kind.PASSED:
            for frame in unpack_frames(rest):
                enclosed = unwrap(frame)
                if enclosed.kind == Kind.INSTRUCTION:
                    self._read(now, frame)
                elif enclosed.kind == Kind.TELEMETRY and self._courier.is_ward(now, sender):
                    self._courier.pass_up(enclosed.sender, frame)

    def _read(self, now: float, frame: bytes) -> None:
        before = self._listener.bulletin
        if not (bulletin := self._listener.read(now, frame, self._state.armed)):
            return
        self._courier.pass_down(now, frame)
        if bulletin.number != before.number:
            self._tick_at = now
        if bulletin.epoch != before.epoch:
            self._setpoint, self._setpoint_is_safe, self._agent_lands = None, True, False
        if bulletin.hold > self._instruction.number:
            self._take_hold(now, bulletin)
        self._follow(now)
        for row, place in bulletin.sightings:
            self._helm.neighbours.tell_of(now, row, minus(place, self._offset))
        for instruction in bulletin.instructions:
            is_ours = instruction.row == self._row and instruction.boot == self._listener.boot
            if is_ours and instruction.number > self._instruction.number:
                self._instruction, self._released, self._tick_at = instruction, True, now
                if not self._memory.read(_STARTED):
                    self._memory.write(_STARTED, b"\1")
                self._starting = instruction.verb == Verb.START and abs(now - bulletin.sent_at) <= _STALE_START_S

    def _take_hold(self, now: float, bulletin: Bulletin) -> None:
        self._look(now)
        stops = bulletin.held and self._state.place[2] - self._ground_m > _TOO_LOW_TO_HOLD_M
        verb = Verb.LAND if self._state.descending and self._leaving_at is None and not stops else Verb.HOLD
        self._instruction = self._instruction._replace(number=bulletin.hold, verb=verb)
        self._starting, self._tick_at = False, now
        if not self._state.armed:
            self._airframe.halt(now)  # It may be about to arm.
        elif verb == Verb.HOLD and self._leaving_at is None:
            self._helm.hold(now, self._here)  # At once, so that it keeps its place if the route has stopped already.

    def _decide(self, now: float, health: Health) -> None:
        state = self._state
        problems = self._diagnose(now)
        if not state.armed:
            activity = self._wait_on_the_ground(now, problems | self._listener.clock_problem(health))
        elif state.control != Control.OURS:
            self._helm.forget()
            activity = _TAKEN[state.control]
        else:
            activity = self._fly(now, problems)
        if self._helm.giving_way:
            problems |= Problem.GIVING_WAY
        self._tell(activity, problems)

    def _diagnose(self, now: float) -> Problem:
        state, epoch = self._state, self.epoch
        in_mesh = epoch is not None and self._row < self._uavs > 1 and not self._is_destroyed
        mesh_silence_s = now - max(self._mesh_heard_at, epoch or 0.0) if in_mesh else 0.0
        silences_s = now - self._listener.heard_at, mesh_silence_s
        inside = self._airspace.contains(state.place)
        readings = Readings(state.armed, *silences_s, state.battery_percent, state.fix_age_s, inside)
        problems = diagnose(self._settings, readings)
        if self._is_destroyed:
            problems |= Problem.DESTROYED
        if state.armed and not self._setpoint_is_safe:
            problems |= Problem.BAD_SETPOINT
        if state.armed and not self._released and (epoch is not None or self._memory.read(_STARTED)):
            problems |= Problem.RESTARTED
        return problems

    def _wait_on_the_ground(self, now: float, problems: Problem) -> Activity:
        self._helm.forget()
        if self._state.fix_age_s < math.inf:
            self._ground_m = self._state.place[2]
        if self._starting and not (problems or self._state.complaint):
            self._leaving_at = None
            self._airframe.take_off(now, minus(self._instruction.target, self._offset))
        self._starting = False
        return Activity.ON_GROUND

    def _fly(self, now: float, problems: Problem) -> Activity:
        helm, here, verb, state = self._helm, self._here, self._instruction.verb, self._state
        action, ground_m = response(self._settings, problems), self._ground_m - self._offset[2]
        self._starting = False
        if verb == Verb.LAND or (verb == Verb.FLY and self._agent_lands and self._leaving_at is None):
            helm.land(now, here, ground_m)
            return Activity.LANDING
        if action == "land" and self._leaving_at is None:
            # By then the station has heard, and has said who is beneath and when the route stops.
            self._leaving_at = now + 1.0 + 2 * self._listener.pace.brisk_s
            helm.hold(now, here)
        if self._leaving_at is not None:
            if now < self._leaving_at or now < self._route.until < math.inf:
                helm.hold(now, here)
            else:
                helm.land_alone(now, here, state, ground_m, self._is_travelling(now))
            return Activity.FAILSAFE_LANDING
        if verb >= Verb.GO and Problem.STALE_POSITION not in problems:
            helm.fly(now, here, minus(self._instruction.target, self._offset), in_transit=True)
            return Activity.IN_TRANSIT
        if verb == Verb.FLY and action == "continue":
            if self._setpoint:
                helm.fly(now, here, self._setpoint, in_transit=False)
            else:
                helm.hold(now, here)
            return Activity.FLYING
        helm.hold(now, here)
        return Activity.HOLDING

    def _is_travelling(self, now: float) -> bool:
        return bool(self._journey and now < self._route.until and self._route.read(now) < self._journey.ends_s)

    def _tell(self, activity: Activity, problems: Problem) -> None:
        texts = in_words(problems & ~self.problems) if problems != self.problems else []
        if activity != self.activity:
            complaint = self._state.complaint if activity in _TAKEN.values() else ""
            texts.append(complaint or f"is now {activity}")
        self.activity, self.problems = activity, problems
        for text in texts:
            self.events.append(Event("guard", self._row, {"text": f"Vehicle {self._name} {text}."}))

    def _report(self) -> Telemetry:
        state = self._state
        places = state.place, along(state.target, self._offset, 1.0)
        at_rest = state.at_rest and not (self._helm.giving_way and self.activity == Activity.IN_TRANSIT)
        head = 0, 0, 0, 0, self._instruction.number, self.activity, at_rest
        return Telemetry(*head, *places, self.problems, state.battery_percent, None, state.complaint)
