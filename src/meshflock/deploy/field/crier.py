"""Numbers what the station tells the machines, and repeats it until they answer."""

import math
from collections.abc import Mapping

from meshflock.deploy.field.agenda import Agenda
from meshflock.deploy.field.frames import Activity, Bulletin, Instruction, Pace, Verb
from meshflock.deploy.field.roll import Roll
from meshflock.radio.frames import Kind, wrap
from meshflock.safety.geometry import STILL, Vector

_QUIET_S, _REPEAT_S, _URGENT_S = 0.5, 0.25, 2.0
_MOST_INSTRUCTIONS, _MOST_SIGHTINGS = 10, 6
_AROUND_A_COLUMN = 7


class Crier:
    def __init__(self, roll: Roll, agenda: Agenda, pace: Pace, column_m: float) -> None:
        self._roll, self._machines, self._agenda = roll, roll.machines, agenda
        self._overdue_s, self._around_m = 1.5 * pace.calm_s, _AROUND_A_COLUMN * column_m
        self._sent_at = self._changed_at = -math.inf
        self._sent_number = -1
        self._repeated_at: dict[int, float] = {}
        self._sighted_at: dict[int, float] = {}

    def announce(self) -> None:
        """Something in the agenda has changed that everybody must hear."""
        self._agenda.news = self._next_number()
        self.check_answers()

    def hold(self) -> None:
        self._agenda.hold = self._next_number()
        for machine in self._machines.values():
            machine.told = None
        self.announce()

    def tell(self, row: int, verb: Verb, target: Vector = STILL) -> None:
        machine = self._machines[row]
        assert machine.telemetry
        machine.told = Instruction(row, self._next_number(), verb, machine.telemetry.boot, target)
        machine.answered = False

    def check_answers(self) -> None:
        news = self._agenda.news
        for machine in self._machines.values():
            last, told = machine.telemetry, machine.told
            machine.answered = last is not None and last.heard >= news and (told is None or last.obeyed >= told.number)

    def step(self, now: float) -> list[bytes]:
        """A bulletin goes out in every step while it is new, less often while answers are missing, and seldom else."""
        agenda, machines = self._agenda, self._machines
        if agenda.number != self._sent_number:
            self._sent_number, self._changed_at = agenda.number, now
        owing = [node for node, each in machines.items() if not each.answered and node not in agenda.abandoned]
        every_s = _QUIET_S if not owing else 0.0 if now - self._changed_at < _URGENT_S else _REPEAT_S
        if now - self._sent_at < every_s - 1e-6:
            return []
        self._sent_at = now
        told = {node: each for node in owing if (each := machines[node].told)}
        instructions = tuple(told[node] for node in _by_turns(now, told, self._repeated_at, _MOST_INSTRUCTIONS))
        near = self._near_lone_landings()
        sightings = tuple((row, near[row]) for row in _by_turns(now, near, self._sighted_at, _MOST_SIGHTINGS))
        # One that is waiting for its own instruction has nothing to answer yet.
        called = {*owing, *(node for node, each in machines.items() if each.age_s(now) > self._overdue_s)}
        called -= told.keys() - {instruction.row for instruction in instructions}
        state = agenda.number, agenda.hold, agenda.held, agenda.ending, agenda.epoch, agenda.route
        bulletin = Bulletin(now, *state, _bits(agenda.destroyed), _bits(called), sightings, instructions)
        return [wrap(Kind.INSTRUCTION, self._roll.station, bulletin.encode())]

    def _next_number(self) -> int:
        self._agenda.number += 1
        return self._agenda.number

    def _near_lone_landings(self) -> dict[int, Vector]:
        """A vehicle that lands by itself hears no beacon from a relay, from the destroyed, or before the epoch."""
        reports = dict(self._roll.reports())
        columns = {row: last.place[:2] for row, last in reports.items() if last.activity == Activity.FAILSAFE_LANDING}
        return {
            row: last.place
            for lander, column in columns.items()
            for row, last in reports.items()
            if row != lander and math.dist(last.place[:2], column) <= self._around_m
        }


def _bits(nodes: set[int]) -> int:
    return sum(1 << node for node in nodes)


def _by_turns(now: float, nodes: Mapping[int, object], last_turns: dict[int, float], most: int) -> list[int]:
    chosen = sorted(nodes, key=lambda node: last_turns.get(node, -math.inf))[:most]
    last_turns.update(dict.fromkeys(chosen, now))
    return chosen
