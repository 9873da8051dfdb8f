"""What the station knows of each machine."""

import math
from collections import deque
from dataclasses import dataclass, field

from meshflock.deploy.field.frames import Activity, Instruction, Telemetry
from meshflock.safety.failsafes import NO_PROBLEM, Problem, in_words
from meshflock.safety.geometry import Vector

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
