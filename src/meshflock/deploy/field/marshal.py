"""The station's side of flying: takes the operator's commands, and sees launches, holds and landings through."""

import contextlib
import math
from collections.abc import Iterable

from meshflock.agents.agent import Event
from meshflock.core.errors import InputError, did_you_mean
from meshflock.core.guidance import smoothing_s
from meshflock.core.wording import counted, listed
from meshflock.deploy.field.agenda import Agenda, Goal
from meshflock.deploy.field.bystander import pace_of
from meshflock.deploy.field.crier import Crier
from meshflock.deploy.field.frames import Activity, Telemetry, Verb, short
from meshflock.deploy.field.passages import Passages, Wave
from meshflock.deploy.field.roll import Machine
from meshflock.deploy.field.route import RouteClock
from meshflock.deploy.memory import Memory
from meshflock.radio.frames import Kind, MalformedFrameError, unwrap
from meshflock.safety.failsafes import Problem
from meshflock.safety.geometry import Vector, along, minus
from meshflock.scenario.scenario import Scenario

VERBS = "start", "hold", "resume", "return", "land", "destroy"
NOTICE_S = 1.0
"""The epoch, and each stop and start of a route, are announced this far ahead."""
LAPSE_S = 30.0
"""A launch that is interrupted for longer arms nothing more until the operator starts it again."""

_TICK_S, _SAVE_S = 0.1, 5.0
_SILENCE_S, _RETRY_S = 5.0, 5.0
_MOST_NAMED = 12
_STAGES = {"wait": "preflight", "launch": "launching", "mission": "flying", "return": "returning", "land": "landing"}
_NO_WAY = "No way keeps the separation, the ceiling and the zones"


class Marshal:
    def __init__(self, scenario: Scenario, memory: Memory, now: float, digest: bytes) -> None:
        self._memory, self._journey, self._uavs = memory, scenario.journey, len(scenario.formation)
        self._station, self._passages = len(scenario.vehicle_ids), Passages(scenario)
        self.vehicles = [Machine(name, short(digest)) for name in scenario.vehicle_ids]
        """By row."""
        self.devices = [Machine(name, short(digest)) for name in (scenario.devices.ids if scenario.devices else ())]
        self._machines = dict(enumerate(self.vehicles)) | dict(enumerate(self.devices, self._station + 1))
        self._agenda = agenda = Agenda.recall(memory)
        self._saved_number, pace = agenda.number, pace_of(scenario)
        self._crier = Crier(self._station, self._machines, agenda, pace, scenario.separation_m)
        self._silence_s = _SILENCE_S + 2 * pace.calm_s
        self._braking_s = float(smoothing_s(scenario.journey.speed_m_s)) / 2
        self._waves: list[Wave] | None = None
        """What is left of a launch or a landing. None while the vehicles come to rest for its planning."""
        self._crew: dict[int, int] = {}
        """By row, the boots that fly those waves."""
        self._stuck: set[int] = set()
        self._gathered_at = self._retry_at = self.wake = now
        self._wave_due, self._told_stage = math.inf, self.stage
        self.events: list[Event] = []
        if agenda.goal == "launch" and now - agenda.saved_at > LAPSE_S:
            self._hold(now, f"The launch is held, since the station was away for more than {LAPSE_S:g} s.")
        elif agenda.goal in ("launch", "return", "land"):
            self._gather(now)

    @property
    def epoch(self) -> float | None:
        return self._agenda.epoch

    @property
    def stage(self) -> str:
        """preflight, launching, flying, holding, returning, landing or landed."""
        agenda = self._agenda
        if agenda.goal != "wait" and not agenda.arming and self._all_down():
            return "landed"
        return "holding" if agenda.held and agenda.goal != "wait" else _STAGES[agenda.goal]

    @property
    def holding(self) -> bool:
        """Whether the mission's agents are to start no flight."""
        return self._agenda.held or self._agenda.goal in ("return", "land")

    @property
    def destroyed(self) -> set[int]:
        return self._agenda.destroyed

    @property
    def unanswered(self) -> list[str]:
        return [machine.name for node, machine in self._awaited() if not machine.answered]

    def unfit(self, now: float) -> list[str]:
        """Sentences that say why `start` would be refused."""
        agenda, found = self._agenda, []
        absent = agenda.benched | agenda.abandoned if self.stage == "landed" else agenda.destroyed
        for node, machine in self._awaited():
            if node in absent:
                continue
            last = machine.telemetry
            problems = machine.problems_but(Problem.DESTROYED | Problem.RESTARTED)
            if last and machine.age_s(now) > self._silence_s:
                problems.append(f"has been silent for {machine.age_s(now):.0f} s")
            elif last and node < self._station and not (machine.airborne or problems):
                problems += filter(None, [self._passages.misplacement(node, last.place)])
            elif machine.airborne and not machine.steerable:
                problems.append(f"is {machine.state}")
            noun = "Vehicle" if node < self._station else "Device"
            found += [f"{noun} {machine.name} {problem}." for problem in problems]
        return found

    def command(self, now: float, verb: str, row: int | None = None) -> None:
        """Raises InputError if it is refused, and then changes nothing."""
        agenda = self._agenda
        if verb not in VERBS:
            raise InputError(f"there is no command {verb!r}. {did_you_mean(verb, VERBS)}")
        if verb == "start":
            self._start(now)
        elif verb == "hold":
            self._hold(now)
        elif verb == "destroy":
            self._destroy(now, row)
        elif verb != "resume":
            self._pursue(now, "return" if verb == "return" else "land")
        elif agenda.goal == "wait" or self.stage == "landed":
            raise InputError("there is no flight to resume. Say start.")
        elif agenda.goal == "launch" and (grounded := self._grounded()):
            raise InputError(f"only start arms a vehicle, and {listed(grounded)} did not take off. Say start, or land.")
        else:
            self._pursue(now, agenda.goal)
        self._advance(now)

    def abandon(self, now: float, row: int) -> None:
        """Wait for this node no more, in any flight. A vehicle stays an obstacle where it was last heard."""
        self._agenda.abandoned.add(row)
        if row < self._station:
            self._destroy(now, row)
        self._crier.announce()
        self._advance(now)

    def hear(self, now: float, frame: bytes) -> None:
        with contextlib.suppress(MalformedFrameError):
            kind, sender, body = unwrap(frame)
            if kind == Kind.TELEMETRY and sender in self._machines and sender not in self._agenda.abandoned:
                self._hear(now, sender, Telemetry.decode(body))

    def step(self, now: float) -> list[bytes]:
        """Frames for the ground channel, which go before all others."""
        if now < self.wake:
            return []
        self._advance(now)
        self.wake = now + _TICK_S
        return self._crier.step(now)

    def _hear(self, now: float, node: int, telemetry: Telemetry) -> None:
        agenda, machine = self._agenda, self._machines[node]
        if not machine.hear(now, telemetry):
            return
        if telemetry.heard > agenda.number:
            agenda.number = telemetry.heard
            self._hold(now, "The station has forgotten some of its commands." * machine.airborne)
        if machine.airborne or agenda.arming.get(node) != telemetry.boot:
            agenda.arming.pop(node, None)

    def _start(self, now: float) -> None:
        agenda, stage = self._agenda, self.stage
        if agenda.goal in ("mission", "return", "land") and stage != "landed" and agenda.epoch is not None:
            raise InputError(f"the swarm is {stage} already. Say resume, or land it and start again.")
        if unfit := self.unfit(now):
            more = len(unfit) - _MOST_NAMED
            lines = [*unfit[:_MOST_NAMED], *[f"There are {counted(more, 'more problem')}."] * (more > 0)]
            raise InputError("\n".join(["the preflight check failed, so nothing was armed.", *lines]))
        absent = agenda.benched | agenda.abandoned if stage == "landed" else agenda.destroyed
        crew = {row: last for row, last in self._reports() if row not in absent}
        if not crew:
            raise InputError("every vehicle has been destroyed.")
        grounded = {row: last for row, last in crew.items() if last.activity == Activity.ON_GROUND}
        beneath = {row: (*last.place[:2], min(last.place[2], self._passages.ground_m)) for row, last in crew.items()}
        pads = beneath | agenda.pads | {row: last.place for row, last in grounded.items()}
        waves = self._passages.launch({row: last.target for row, last in crew.items()}, pads, self._others(now, crew))
        if waves is None:
            raise InputError(f"{_NO_WAY.lower()}. Set each vehicle down beneath its start, or raise safety.ceiling_m.")
        agenda.epoch, agenda.route, agenda.destroyed, agenda.pads = None, RouteClock(), set(absent), pads
        agenda.arming = {row: last.boot for row, last in grounded.items()}
        self._pursue(now, "launch")
        if stage in ("preflight", "landed") and all(last.at_rest for last in crew.values()):
            self._embark(crew, waves)

    def _hold(self, now: float, why: str = "") -> None:
        self._agenda.held, self._agenda.arming = True, {}
        self._gather(now)
        if why:
            self._tell(why)

    def _destroy(self, now: float, row: int | None) -> None:
        agenda = self._agenda
        if row is None or not 0 <= row < len(self.vehicles):
            raise InputError("say which vehicle to destroy.")
        agenda.destroyed.add(row)
        agenda.arming.pop(row, None)
        if agenda.epoch is None or self.stage == "landed":
            agenda.benched.add(row)
        self._crier.announce()
        if agenda.goal == "launch":
            self._gather(now)

    def _pursue(self, now: float, goal: Goal) -> None:
        agenda = self._agenda
        changed, agenda.goal, agenda.held = agenda.held or goal != agenda.goal, goal, False
        agenda.consent, self._stuck = {row: last.boot for row, last in self._reports()}, set()
        self._crier.announce()
        if goal != "launch":
            agenda.arming = {}
        if goal != "mission" and changed:
            self._gather(now)

    def _gather(self, now: float) -> None:
        """Have everybody hold, which any plan begins with."""
        agenda = self._agenda
        self._note_whereabouts(now)
        self._crier.hold()
        self._waves, self._gathered_at, self._retry_at = None, now, now
        if agenda.route.runs_on:
            agenda.route = agenda.route.stopped(now + NOTICE_S + self._braking_s)

    def _advance(self, now: float) -> None:
        agenda = self._agenda
        self._crier.check_answers()
        if agenda.held or agenda.goal == "wait":
            pass
        elif agenda.goal == "mission":
            self._let_fly(now)
        else:
            if self._waves is None:
                self._plan(now)
            self._fly_waves(now)
        if (stage := self.stage) != self._told_stage:
            self._told_stage = stage
            self._tell("The swarm has landed." if stage == "landed" else f"The swarm is {stage}.")
        if agenda.number != self._saved_number or (agenda.goal != "wait" and now - agenda.saved_at > _SAVE_S):
            self._note_whereabouts(now)
            agenda.save(self._memory, now)
            self._saved_number, self.wake = agenda.number, min(self.wake, now)

    def _let_fly(self, now: float) -> None:
        agenda = self._agenda
        for row, last in self._reports():
            if self.vehicles[row].told is None and self._may_move(row, last):
                self._crier.tell(row, Verb.FLY)
        if self._journey.moves and not agenda.route.runs_on and now >= agenda.route.until + self._braking_s:
            agenda.route = agenda.route.started(now + NOTICE_S + self._braking_s)
            self._crier.announce()

    def _plan(self, now: float) -> None:
        agenda, launching = self._agenda, self._agenda.goal == "launch"
        if now < self._retry_at or (self._journey.moves and now < agenda.route.until + self._braking_s):
            return
        waited_s, crew = now - self._gathered_at, {}
        for row, machine in enumerate(self.vehicles):
            last = machine.telemetry
            if row in (agenda.destroyed if launching else agenda.abandoned):
                continue
            if last and machine.answered and machine.age_s(now) <= self._silence_s:
                if self._may_move(row, last) or agenda.arming.get(row) == last.boot:
                    if last.at_rest:
                        crew[row] = last
                    elif waited_s < LAPSE_S:
                        return
            elif waited_s < (LAPSE_S if launching else self._silence_s):
                return
            if launching and row not in crew:
                trouble = machine.problems[0] if machine.problems else f"is {machine.state}"
                trouble = trouble if machine.answered and machine.age_s(now) <= self._silence_s else "does not answer"
                self._hold(now, f"The launch is held, since vehicle {machine.name} {trouble}.")
                return
        if crew:
            self._plan_for(now, crew)

    def _plan_for(self, now: float, crew: dict[int, Telemetry]) -> None:
        agenda, passages = self._agenda, self._passages
        places, others = {row: last.target for row, last in crew.items()}, self._others(now, crew)
        if agenda.goal == "launch":
            waves = passages.launch(places, agenda.pads, others)
        else:
            waves = passages.landing(places, agenda.pads, others, home=agenda.goal == "return")
            if absent := self.unanswered:
                self._tell(f"Planning around {listed(absent)}, which did not answer.")
        if waves is not None:
            self._embark(crew, waves)
        elif agenda.goal != "land":
            self._hold(now, f"{_NO_WAY}, so the swarm holds. It can still land.")
        elif rows := passages.unobstructed(places, others):
            self._embark({row: crew[row] for row in rows}, [])
        else:
            self._retry_at = now + _RETRY_S
            self._tell(f"{_NO_WAY} down for {listed([self.vehicles[row].name for row in crew])}.")

    def _embark(self, crew: dict[int, Telemetry], waves: list[Wave]) -> None:
        airborne = {row for row, last in crew.items() if last.activity != Activity.ON_GROUND}
        if waves and all(row in airborne and math.dist(crew[row].target, to) < 0.05 for row, to in waves[0].items()):
            waves = waves[1:]
        self._crew, self._waves, self._wave_due = {row: last.boot for row, last in crew.items()}, waves, math.inf

    def _fly_waves(self, now: float) -> None:
        agenda, vehicles = self._agenda, self.vehicles
        if self._waves is None:
            return
        if any(self._has_deserted(now, row, boot) for row, boot in self._crew.items()):
            self._gather(now)
            return
        if self._waves and self._wave_due < math.inf:
            if not (late := [row for row in self._waves[0] if not self._has_arrived(row)]):
                self._waves, self._wave_due = self._waves[1:], math.inf
            elif now > self._wave_due:
                self._stuck.update(late)
                self._tell(f"{listed([vehicles[row].name for row in late])} did not arrive in time.")
                (self._hold if agenda.goal == "launch" else self._gather)(now)
                return
        if self._waves and self._wave_due == math.inf:
            longest_m = max(math.dist(vehicles[row].place or to, to) for row, to in self._waves[0].items())
            self._wave_due = now + self._passages.patience_s(longest_m)
            for row, target in self._waves[0].items():
                self._crier.tell(row, Verb.START if row in agenda.arming else Verb.GO, target)
        elif not self._waves and agenda.goal == "launch":
            self._begin_mission(now)
        elif not self._waves:
            self._see_down(now)

    def _begin_mission(self, now: float) -> None:
        agenda = self._agenda
        agenda.goal, agenda.epoch, agenda.benched, self._waves = "mission", now + NOTICE_S, set(), None
        if self._journey.moves:
            agenda.route = RouteClock().started(agenda.epoch)
        self._crier.announce()
        for row in self._crew:
            self._crier.tell(row, Verb.FLY)

    def _see_down(self, now: float) -> None:
        """Once these are on their way, any that have answered since get their turn."""
        for row in self._crew:
            self._crier.tell(row, Verb.LAND)
        self._crew = {}
        obeying = all(each.answered or each.age_s(now) > self._silence_s for each in self.vehicles)
        waiting = (row for row, last in self._reports() if self._may_move(row, last))
        if obeying and any(self.vehicles[row].age_s(now) <= self._silence_s for row in waiting):
            self._gather(now)

    def _may_move(self, row: int, last: Telemetry) -> bool:
        """One that the operator's command could not name, being unheard, is covered unless it has restarted."""
        unnamed = row not in self._agenda.consent and Problem.RESTARTED not in last.problems
        consents = unnamed or self._agenda.consent.get(row) == last.boot
        return consents and self.vehicles[row].steerable and row not in self._stuck

    def _has_deserted(self, now: float, row: int, boot: int) -> bool:
        machine = self.vehicles[row]
        if machine.telemetry is None or machine.telemetry.boot != boot or machine.age_s(now) > self._silence_s:
            return True
        return not (machine.steerable or row in self._agenda.arming)

    def _has_arrived(self, row: int) -> bool:
        machine = self.vehicles[row]
        last = machine.telemetry
        return bool(machine.answered and last and last.at_rest and last.activity == Activity.IN_TRANSIT)

    def _all_down(self) -> bool:
        vehicles = [machine for row, machine in self._awaited() if row < self._station]
        return all(machine.telemetry and not machine.airborne for machine in vehicles)

    def _grounded(self) -> list[str]:
        agenda = self._agenda
        rows = (row for row, last in self._reports() if last.activity == Activity.ON_GROUND)
        return [self.vehicles[row].name for row in rows if row not in agenda.destroyed and row not in agenda.arming]

    def _awaited(self) -> Iterable[tuple[int, Machine]]:
        """Not those that were left behind and have never been heard."""
        agenda = self._agenda
        return (
            (node, machine)
            for node, machine in self._machines.items()
            if node not in agenda.abandoned and (machine.airborne or node not in agenda.destroyed or machine.answered)
        )

    def _reports(self) -> Iterable[tuple[int, Telemetry]]:
        rows = enumerate(self.vehicles)
        return ((row, each.telemetry) for row, each in rows if each.telemetry and row not in self._agenda.abandoned)

    def _others(self, now: float, crew: Iterable[int]) -> list[list[Vector]]:
        """Where each of the rest may be."""
        self._note_whereabouts(now)
        return [places for row, places in self._agenda.whereabouts.items() if row not in crew]

    def _note_whereabouts(self, now: float) -> None:
        agenda = self._agenda
        for row, machine in enumerate(self.vehicles):
            if not (last := machine.telemetry):
                continue
            places = [last.place, last.target]
            if not machine.answered:
                places += agenda.whereabouts.get(row, [])[2:]
            if (told := machine.told) and told.verb >= Verb.GO:
                places.append(told.target)
            if last.activity in (Activity.LANDING, Activity.FAILSAFE_LANDING) or (told and told.verb == Verb.LAND):
                places.append((*last.place[:2], min(last.place[2], self._passages.ground_m)))
            elif machine.airborne and row < self._uavs and self._journey.moves:
                offsets = (agenda.route.offset(self._journey, t) for t in (now, machine.heard_at))
                places[1] = along(last.target, minus(*offsets), 1.0)
            agenda.whereabouts[row] = [*places[:2], *dict.fromkeys(places[2:])]

    def _tell(self, text: str) -> None:
        self.events.append(Event("marshal", self._station, {"text": text}))
