"""The station's side of flying: takes the operator's commands, and sees them through."""

import contextlib

from meshflock.agents.agent import Event
from meshflock.core.errors import InputError, did_you_mean
from meshflock.core.guidance import smoothing_s
from meshflock.core.wording import counted, listed
from meshflock.deploy.field.agenda import LAPSE_S, Agenda, Goal
from meshflock.deploy.field.bystander import pace_of
from meshflock.deploy.field.convoy import NO_WAY, Convoy, Impasse
from meshflock.deploy.field.crier import Crier
from meshflock.deploy.field.frames import Activity, Telemetry, Verb
from meshflock.deploy.field.passages import Passages
from meshflock.deploy.field.roll import Roll
from meshflock.deploy.field.route import RouteClock
from meshflock.deploy.memory import Memory
from meshflock.radio.frames import Kind, MalformedFrameError, unwrap
from meshflock.safety.failsafes import Problem
from meshflock.scenario.scenario import Scenario

VERBS = "start", "hold", "resume", "return", "land", "destroy"
NOTICE_S = 1.0
"""The epoch, and each stop and start of a route, are announced this far ahead."""

_TICK_S, _SAVE_S = 0.1, 5.0
_MOST_NAMED = 12
_HALF_THE_NUMBERS = 2**31
_STAGES = {"wait": "preflight", "launch": "launching", "mission": "flying", "return": "returning", "land": "landing"}
_NEWS = {"preflight": "Nothing has taken off.", "landed": "The swarm has landed."}


class Marshal:
    def __init__(self, scenario: Scenario, memory: Memory, now: float, digest: bytes) -> None:
        self._memory, self._journey, self._passages = memory, scenario.journey, Passages(scenario)
        self._agenda = agenda = Agenda.recall(memory)
        self._roll = roll = Roll(scenario, agenda, digest, self._passages.ground_m)
        self.vehicles, self.devices = roll.vehicles, roll.devices
        self._crier = Crier(roll, agenda, pace_of(scenario), scenario.separation_m + scenario.settings.swarm.error_m)
        self._convoy = Convoy(agenda, roll, self._crier, self._passages, now, self._tell)
        self._braking_s = float(smoothing_s(scenario.journey.speed_m_s)) / 2
        self._saved_number, self._told_stage, self.wake = agenda.number, self.stage, now
        self.events: list[Event] = []
        self._believed: set[int] = set()
        self._crier.announce()  # The clock may have gone back, but the numbers do not.
        if agenda.goal == "launch" and not agenda.held and now - agenda.saved_at > LAPSE_S:
            self._hold(now, f"the station was away for more than {LAPSE_S:g} s")
        elif agenda.goal in ("launch", "return", "land"):
            self._convoy.gather(now)

    @property
    def epoch(self) -> float | None:
        return self._agenda.epoch

    @property
    def stage(self) -> str:
        """preflight, launching, flying, holding, returning, landing or landed."""
        agenda = self._agenda
        if agenda.goal != "wait" and not agenda.arming and self._roll.all_down:
            return "preflight" if agenda.goal == "launch" else "landed"
        return "holding" if agenda.held and agenda.goal != "wait" else _STAGES[agenda.goal]

    @property
    def holding(self) -> bool:
        """Whether the mission's agents are to start no flight."""
        return self._agenda.held or self._agenda.ending

    @property
    def destroyed(self) -> set[int]:
        return self._agenda.destroyed

    @property
    def unanswered(self) -> list[str]:
        return self._roll.unanswered

    def unfit(self, now: float) -> list[str]:
        """The preflight check: a sentence for each problem."""
        roll, absent, found = self._roll, self._absent(), []
        for node, machine in roll.machines.items():
            if node in absent:
                continue
            last, problems = machine.telemetry, machine.problems_but(Problem.DESTROYED | Problem.RESTARTED)
            if last and roll.is_silent(now, node):
                problems.append(f"has been silent for {machine.age_s(now):.0f} s")
            elif last and node < roll.station and not (machine.airborne or problems):
                problems += filter(None, [self._passages.misplacement(node, last.place)])
            elif machine.airborne and not machine.steerable:
                problems.append(f"is {machine.state}")
            found += [f"{'Vehicle' if node < roll.station else 'Device'} {machine.name} {each}." for each in problems]
        return found

    def command(self, now: float, verb: str, row: int | None = None) -> None:
        """Raises InputError if it is refused, and then changes nothing."""
        if verb == "start":
            self._start(now)
        elif verb == "hold":
            self._hold(now)
        elif verb == "resume":
            self._resume(now)
        elif verb in ("return", "land"):
            self._pursue(now, "return" if verb == "return" else "land")
        elif verb == "destroy":
            self._destroy(now, row)
        else:
            raise InputError(f"there is no command {verb!r}. {did_you_mean(verb, VERBS)}")
        self._advance(now)

    def abandon(self, now: float, node: int) -> None:
        """Wait for this machine no more, in any flight. A vehicle stays an obstacle where it was last heard."""
        self._agenda.abandoned.add(node)
        if node < self._roll.station:
            self._destroy(now, node)
        self._crier.announce()
        self._advance(now)

    def hear(self, now: float, frame: bytes) -> None:
        with contextlib.suppress(MalformedFrameError):
            kind, sender, body = unwrap(frame)
            if kind == Kind.TELEMETRY and sender in self._roll.machines and sender not in self._agenda.abandoned:
                self._hear(now, sender, Telemetry.decode(body))

    def step(self, now: float) -> list[bytes]:
        """Frames for the ground channel, which go before all others."""
        if now < self.wake:
            return []
        self._advance(now)
        self.wake = now + _TICK_S
        return self._crier.step(now)

    def _hear(self, now: float, node: int, telemetry: Telemetry) -> None:
        agenda, machine = self._agenda, self._roll.machines[node]
        if not machine.hear(now, telemetry):
            return
        # Once, and within bounds, so that a captured vehicle can neither keep the swarm held nor use the numbers up.
        if agenda.number < telemetry.heard < _HALF_THE_NUMBERS and node not in self._believed:
            self._believed.add(node)
            agenda.number = telemetry.heard
            self._hold(now, "the station has forgotten some of its commands" * machine.airborne)
        if machine.airborne or agenda.arming.get(node) != telemetry.boot:
            agenda.arming.pop(node, None)

    def _absent(self) -> set[int]:
        """The nodes that a start would do without."""
        agenda = self._agenda
        return agenda.abandoned | (agenda.benched if self.stage == "landed" else agenda.destroyed)

    def _start(self, now: float) -> None:
        agenda, roll, stage, absent = self._agenda, self._roll, self.stage, self._absent()
        if agenda.epoch is not None and stage != "landed":
            raise InputError(f"the swarm is {stage} already. Say resume, or land it and start again.")
        if unfit := self.unfit(now):
            more = len(unfit) - _MOST_NAMED
            lines = [*unfit[:_MOST_NAMED], *[f"And {counted(more, 'more problem')}."] * (more > 0)]
            raise InputError("\n".join(["the preflight check failed, so nothing was armed.", *lines]))
        if not (crew := {row: last for row, last in roll.reports() if row not in absent}):
            raise InputError("every vehicle has been destroyed.")
        grounded = {row: last for row, last in crew.items() if last.activity == Activity.ON_GROUND}
        beneath = {row: (*last.place[:2], min(last.place[2], self._passages.ground_m)) for row, last in crew.items()}
        pads = beneath | agenda.pads | {row: last.place for row, last in grounded.items()}
        waves = self._passages.launch({row: last.target for row, last in crew.items()}, pads, roll.others(now, crew))
        if waves is None:
            raise InputError(f"{NO_WAY}. Set each vehicle down beneath its start, or raise safety.ceiling_m.")
        is_first, agenda.pads = agenda.goal == "wait" or stage == "landed", pads
        agenda.epoch, agenda.route, agenda.destroyed = None, RouteClock(), {row for row in absent if row < roll.station}
        agenda.arming = {row: last.boot for row, last in grounded.items()}
        self._pursue(now, "launch")
        if is_first and all(last.at_rest for last in crew.values()):
            self._convoy.embark(crew, waves)

    def _hold(self, now: float, why: str = "") -> None:
        self._agenda.held, self._agenda.arming = True, {}
        self._halt(now)
        if why:
            self._tell(f"All hold, since {why}.")

    def _resume(self, now: float) -> None:
        agenda = self._agenda
        if self.stage in ("preflight", "landed"):
            raise InputError("there is no flight to resume. Say start.")
        grounded = {row for row, last in self._roll.reports() if last.activity == Activity.ON_GROUND}
        if agenda.goal == "launch" and (left := sorted(grounded - agenda.destroyed - agenda.arming.keys())):
            names = listed(self._roll.names(left))
            raise InputError(f"only start arms a vehicle, and {names} did not take off. Say start, or land.")
        self._pursue(now, agenda.goal)

    def _destroy(self, now: float, row: int | None) -> None:
        agenda = self._agenda
        if row is None or not 0 <= row < len(self.vehicles):
            raise InputError("say which vehicle to destroy.")
        if agenda.epoch is None or self.stage == "landed":
            agenda.benched.add(row)
        agenda.destroyed.add(row)
        agenda.arming.pop(row, None)
        self._crier.announce()
        if agenda.goal == "launch":
            self._convoy.gather(now)

    def _pursue(self, now: float, goal: Goal) -> None:
        agenda = self._agenda
        changed, agenda.goal, agenda.held = agenda.held or goal != agenda.goal, goal, False
        agenda.consent = {row: last.boot for row, last in self._roll.reports()}
        agenda.arming = agenda.arming if goal == "launch" else {}
        self._convoy.stuck.clear()
        self._crier.announce()
        if changed and goal != "mission":
            self._halt(now)

    def _halt(self, now: float) -> None:
        self._convoy.gather(now)
        self._stop_route(now)

    def _stop_route(self, now: float) -> None:
        if self._agenda.route.runs_on:
            self._agenda.route = self._agenda.route.stopped(now + NOTICE_S + self._braking_s)
            self._crier.announce()

    def _advance(self, now: float) -> None:
        agenda = self._agenda
        self._crier.check_answers()
        if not agenda.held and agenda.goal != "wait":
            try:
                (self._let_fly if agenda.goal == "mission" else self._lead)(now)
            except Impasse as impasse:
                self._hold(now, str(impasse))
        if (stage := self.stage) != self._told_stage:
            self._told_stage = stage
            self._tell(_NEWS.get(stage, f"The swarm is {stage}."))
        in_flight = stage not in ("preflight", "landed")
        if agenda.number != self._saved_number or (in_flight and now - agenda.saved_at > _SAVE_S):
            self._roll.note_whereabouts(now)
            agenda.save(self._memory, now)
            self._saved_number, self.wake = agenda.number, min(self.wake, now)

    def _route_has_stopped(self, now: float) -> bool:
        return now >= self._agenda.route.until + self._braking_s

    def _let_fly(self, now: float) -> None:
        """A route waits while a vehicle lands by itself, since a column is only clear under a formation at rest."""
        roll, waits = self._roll, False
        for row, last in roll.reports():
            waits |= last.activity == Activity.FAILSAFE_LANDING and not roll.is_silent(now, row)
            if self.vehicles[row].told is None and roll.may_move(row, last):
                self._crier.tell(row, Verb.FLY)
        if waits:
            self._stop_route(now)
        elif self._journey.moves and self._route_has_stopped(now):
            self._agenda.route = self._agenda.route.started(now + NOTICE_S + self._braking_s)
            self._crier.announce()

    def _lead(self, now: float) -> None:
        agenda = self._agenda
        if not (self._route_has_stopped(now) and self._convoy.advance(now)):
            return
        if agenda.ending:
            self._convoy.send_down(now)
            return
        agenda.goal, agenda.epoch, agenda.benched = "mission", now + NOTICE_S, set()
        agenda.route = RouteClock().started(agenda.epoch) if self._journey.moves else RouteClock()
        self._crier.announce()
        for row in self._convoy.crew:
            self._crier.tell(row, Verb.FLY)

    def _tell(self, text: str) -> None:
        self.events.append(Event("marshal", self._roll.station, {"text": text}))
