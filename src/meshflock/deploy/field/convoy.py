"""Leads the vehicles through a launch, a return or a landing: all come to rest, then fly planned waves of legs."""

import math
from collections.abc import Callable, Mapping

from meshflock.core.wording import listed
from meshflock.deploy.field.agenda import LAPSE_S, Agenda
from meshflock.deploy.field.crier import Crier
from meshflock.deploy.field.frames import Activity, Telemetry, Verb
from meshflock.deploy.field.passages import Passages, Wave
from meshflock.deploy.field.roll import Roll

NO_WAY = "no way keeps the separation, the ceiling and the zones"
_RETRY_S = 5.0
_THERE_M = 0.05


class Impasse(Exception):
    """The swarm must hold until the operator has decided. The message is a clause that says why."""


class Convoy:
    """A vehicle that falls silent, restarts or is taken over voids the plan, which is made anew around it."""

    def __init__(
        self, agenda: Agenda, roll: Roll, crier: Crier, passages: Passages, now: float, tell: Callable[[str], None]
    ) -> None:
        self._agenda, self._roll, self._crier, self._passages, self._tell = agenda, roll, crier, passages, tell
        self._waves: list[Wave] | None = None
        """Those that are left. None while the vehicles come to rest."""
        self.crew: dict[int, int] = {}
        """By row, the boots that fly them."""
        self.stuck: set[int] = set()
        self._gathered_at = self._retry_at = now
        self._wave_due: float | None = None

    def gather(self, now: float) -> None:
        """Have everybody hold, which any plan begins with."""
        self._roll.note_whereabouts(now)
        self._crier.hold()
        self._waves, self._gathered_at, self._retry_at = None, now, now

    def embark(self, crew: Mapping[int, Telemetry], waves: list[Wave]) -> None:
        def is_there(row: int, wave: Wave) -> bool:
            return crew[row].activity != Activity.ON_GROUND and math.dist(crew[row].target, wave[row]) < _THERE_M

        idle = waves and all(is_there(row, waves[0]) for row in waves[0])
        self._waves, self._wave_due = waves[1:] if idle else waves, None
        self.crew = {row: last.boot for row, last in crew.items()}
        if len(self._waves) > 1:
            self._tell(f"To keep apart, the vehicles fly in {len(self._waves)} waves.")

    def advance(self, now: float) -> bool:
        """Returns whether the crew has flown its last wave. Raises Impasse."""
        if self._waves is None and now >= self._retry_at and (crew := self._gathered(now)):
            self._plan(now, crew)
        if self._waves is None:
            return False
        if any(self._has_deserted(now, row, boot) for row, boot in self.crew.items()):
            self.gather(now)
            return False
        if self._wave_due is not None:
            if late := [row for row in self._waves[0] if not self._has_arrived(row)]:
                if now > self._wave_due:
                    self._give_up_on(now, late)
                return False
            self._waves, self._wave_due = self._waves[1:], None
        if self._waves:
            self._send_off(now, self._waves[0])
        return not self._waves

    def send_down(self, now: float) -> None:
        """Once the crew is on its way, any that have answered since get their turn."""
        roll = self._roll
        for row in self.crew:
            self._crier.tell(row, Verb.LAND)
        self.crew = {}
        heard = {row: last for row, last in roll.reports() if not roll.is_silent(now, row)}
        if all(roll.vehicles[row].answered for row in heard) and any(map(self._may_move, heard, heard.values())):
            self.gather(now)

    def _gathered(self, now: float) -> dict[int, Telemetry]:
        """Those that can be moved, or nobody while some are still waited for. A launch leaves nobody behind."""
        agenda, roll, waited_s = self._agenda, self._roll, now - self._gathered_at
        launching, crew = agenda.goal == "launch", {}
        for row, machine in enumerate(roll.vehicles):
            if row in (agenda.destroyed if launching else agenda.abandoned):
                continue
            if not (last := machine.telemetry) or not machine.answered or roll.is_silent(now, row):
                trouble, patience_s = "does not answer", LAPSE_S if launching else roll.silence_s
            elif not (self._may_move(row, last) or agenda.arming.get(row) == last.boot):
                trouble, patience_s = [*machine.problems, f"is {machine.state}"][0], 0.0
            elif not last.at_rest:
                trouble, patience_s = "does not come to rest", LAPSE_S
            else:
                crew[row] = last
                continue
            if waited_s < patience_s:
                return {}
            if launching:
                raise Impasse(f"vehicle {machine.name} {trouble}")
        return crew

    def _plan(self, now: float, crew: dict[int, Telemetry]) -> None:
        agenda, roll, passages = self._agenda, self._roll, self._passages
        places, others = {row: last.target for row, last in crew.items()}, roll.others(now, crew)
        if agenda.goal == "launch":
            waves = passages.launch(places, agenda.pads, others)
        else:
            waves = passages.landing(places, agenda.pads, others, home=agenda.goal == "return")
            if roll.unanswered:
                self._tell(f"Planning around {listed(roll.unanswered)}, which did not answer.")
        if waves is not None:
            self.embark(crew, waves)
        elif agenda.goal != "land":
            raise Impasse(NO_WAY)
        elif rows := passages.unobstructed(places, others):
            self.embark({row: crew[row] for row in rows}, [])
        else:
            if self._retry_at == self._gathered_at:
                self._tell(f"For {listed(roll.names(crew))}, {NO_WAY} on the way down.")
            self._retry_at = now + _RETRY_S

    def _send_off(self, now: float, wave: Wave) -> None:
        places = {row: last.place for row, last in self._roll.reports()}
        self._wave_due = now + self._passages.patience_s(max(math.dist(places[row], wave[row]) for row in wave))
        for row, target in wave.items():
            self._crier.tell(row, Verb.START if row in self._agenda.arming else Verb.GO, target)

    def _give_up_on(self, now: float, late: list[int]) -> None:
        clause = f"{listed(self._roll.names(late))} did not arrive in time"
        if self._agenda.goal == "launch":
            raise Impasse(clause)
        self._tell(f"Planning again, since {clause}.")
        self.stuck.update(late)
        self.gather(now)

    def _may_move(self, row: int, last: Telemetry) -> bool:
        return self._roll.may_move(row, last) and row not in self.stuck

    def _has_deserted(self, now: float, row: int, boot: int) -> bool:
        machine = self._roll.vehicles[row]
        if machine.telemetry is None or machine.telemetry.boot != boot or self._roll.is_silent(now, row):
            return True
        return row in self._agenda.abandoned or not (machine.steerable or row in self._agenda.arming)

    def _has_arrived(self, row: int) -> bool:
        machine = self._roll.vehicles[row]
        last = machine.telemetry
        return bool(machine.answered and last and last.at_rest and last.activity == Activity.IN_TRANSIT)
