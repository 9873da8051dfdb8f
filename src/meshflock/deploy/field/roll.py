"""The station's picture of all the machines: who is waited for, who may be moved, and where the rest may be."""

import math
from collections import deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from meshflock.deploy.field.agenda import Agenda
from meshflock.deploy.field.bystander import pace_of
from meshflock.deploy.field.frames import Activity, Instruction, Telemetry, Verb, short
from meshflock.safety.failsafes import NO_PROBLEM, Problem, in_words
from meshflock.safety.geometry import Vector, along, minus
from meshflock.scenario.scenario import Scenario

_SILENCE_S = 5.0
_BOOTS_KEPT = 8
_STEERABLE = Activity.HOLDING, Activity.IN_TRANSIT, Activity.FLYING


@dataclass
class Machine:
    """A vehicle or a ground device."""

    name: str
    digest: int
    """The station's."""
    telemetry: Telemetry | None = None
    heard_at: float = -math.inf
    told: Instruction | None = None
    """Since the last hold."""
    answered: bool = False
    """Whether it has acknowledged all that it has been told."""
    _boots: deque[int] = field(default_factory=lambda: deque(maxlen=_BOOTS_KEPT))

    def age_s(self, now: float) -> float:
        return now - self.heard_at

    @property
    def place(self) -> Vector | None:
        """Of a vehicle, from the scenario's origin."""
        return self.telemetry and self.telemetry.place

    @property
    def state(self) -> str:
        return str(self.telemetry.activity) if self.telemetry else "unheard"

    @property
    def battery_percent(self) -> float | None:
        return self.telemetry.battery_percent if self.telemetry else None

    @property
    def skew_s(self) -> float | None:
        return self.telemetry.skew_s if self.telemetry else None

    @property
    def problems(self) -> list[str]:
        """Clauses that follow its name."""
        return self.problems_but(NO_PROBLEM)

    def problems_but(self, ignored: Problem) -> list[str]:
        if not (last := self.telemetry):
            return ["has never been heard: check its power, its link, its clock and that its keys are this mission's"]
        other = ["has another scenario or other weights than the station"] * (last.digest != self.digest)
        return [*other, *in_words(last.problems & ~ignored), *filter(None, [last.complaint])]

    @property
    def airborne(self) -> bool:
        return self.telemetry is not None and self.telemetry.activity != Activity.ON_GROUND

    @property
    def awaits_resume(self) -> bool:
        """Whether its program restarted in the air, and has been told nothing since."""
        return self.telemetry is not None and Problem.RESTARTED in self.telemetry.problems and self.told is None

    @property
    def steerable(self) -> bool:
        last = self.telemetry
        return last is not None and last.activity in _STEERABLE and Problem.STALE_POSITION not in last.problems

    def hear(self, now: float, telemetry: Telemetry) -> bool:
        """Whether it is news, and no frame that was overtaken on the way."""
        last = self.telemetry
        if telemetry.boot in self._boots or (last and last.boot == telemetry.boot and telemetry.serial <= last.serial):
            return False
        if last and last.boot != telemetry.boot:
            self._boots.append(last.boot)
            self.told = None
        self.telemetry, self.heard_at = telemetry, now
        return True


class Roll:
    def __init__(self, scenario: Scenario, agenda: Agenda, digest: bytes, ground_m: float) -> None:
        self._agenda, self._ground_m = agenda, ground_m
        self._journey, self._uavs = scenario.journey, len(scenario.formation)
        self.vehicles = [Machine(name, short(digest)) for name in scenario.vehicle_ids]
        self.devices = [Machine(name, short(digest)) for name in (scenario.devices.ids if scenario.devices else ())]
        self.station = len(self.vehicles)
        self.machines = dict(enumerate(self.vehicles)) | dict(enumerate(self.devices, self.station + 1))
        """By node."""
        self.silence_s = _SILENCE_S + 2 * pace_of(scenario).calm_s
        """After which a machine counts as silent."""

    @property
    def unanswered(self) -> list[str]:
        return [machine.name for machine in self._awaited().values() if not machine.answered]

    @property
    def all_down(self) -> bool:
        return all(each.telemetry and not each.airborne for row, each in self._awaited().items() if row < self.station)

    def names(self, rows: Collection[int]) -> list[str]:
        return [self.vehicles[row].name for row in rows]

    def is_silent(self, now: float, node: int) -> bool:
        return self.machines[node].age_s(now) > self.silence_s

    def reports(self) -> Iterator[tuple[int, Telemetry]]:
        """The last of each vehicle that has been heard."""
        for row, machine in enumerate(self.vehicles):
            if machine.telemetry and row not in self._agenda.abandoned:
                yield row, machine.telemetry

    def may_move(self, row: int, last: Telemetry) -> bool:
        """One that the operator's command could not name, being unheard, is covered unless it has restarted."""
        consent = self._agenda.consent
        consents = consent[row] == last.boot if row in consent else Problem.RESTARTED not in last.problems
        return consents and self.vehicles[row].steerable

    def others(self, now: float, crew: Collection[int]) -> list[list[Vector]]:
        """Where each of the rest may be."""
        self.note_whereabouts(now)
        return [places for row, places in self._agenda.whereabouts.items() if row not in crew]

    def note_whereabouts(self, now: float) -> None:
        agenda = self._agenda
        for row, machine in enumerate(self.vehicles):
            if not (last := machine.telemetry):
                continue
            # What it was told before still counts until it has answered what it was told since.
            target, ends = last.target, [] if machine.answered else agenda.whereabouts.get(row, [])[2:]
            if (told := machine.told) and told.verb >= Verb.GO:
                ends.append(told.target)
            if last.activity in (Activity.LANDING, Activity.FAILSAFE_LANDING) or (told and told.verb == Verb.LAND):
                ends.append((*last.place[:2], min(last.place[2], self._ground_m)))
            elif machine.airborne and row < self._uavs and self._journey.moves:
                offsets = (agenda.route.offset(self._journey, t) for t in (now, machine.heard_at))
                target = along(target, minus(*offsets), 1.0)
            agenda.whereabouts[row] = [last.place, target, *dict.fromkeys(ends)]

    def _awaited(self) -> dict[int, Machine]:
        """Not the abandoned, nor those of the destroyed that are not known to be in the air."""
        agenda = self._agenda
        return {
            node: machine
            for node, machine in self.machines.items()
            if node not in agenda.abandoned and (machine.airborne or node not in agenda.destroyed)
        }
