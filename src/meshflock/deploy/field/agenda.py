"""All that the station must remember of a flight, to carry on after a restart."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from meshflock.deploy.field.route import RouteClock
from meshflock.deploy.memory import Memory
from meshflock.safety.geometry import Vector

LAPSE_S = 30.0
"""A launch that is interrupted for longer arms nothing more until the operator starts it again."""
_NAME = "agenda"

Goal = Literal["wait", "launch", "mission", "return", "land"]


class Agenda(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")

    format: Literal[1] = 1
    saved_at: float = 0.0
    goal: Goal = "wait"
    held: bool = False
    number: int = 0
    """The greatest that has been used."""
    news: int = 0
    """The number of the last change that concerns everybody."""
    hold: int = 0
    epoch: float | None = None
    route: RouteClock = RouteClock()
    arming: dict[int, int] = {}
    """By row, the boots that the operator's start named and that have yet to arm."""
    consent: dict[int, int] = {}
    """Likewise, those that the operator's last command lets move."""
    destroyed: set[int] = set()
    benched: set[int] = set()
    """Those of the destroyed that the next flight does without."""
    abandoned: set[int] = set()
    pads: dict[int, Vector] = {}
    whereabouts: dict[int, list[Vector]] = {}
    """By row, where a vehicle last was, then the places that it may have gone straight to."""

    @property
    def ending(self) -> bool:
        return self.goal in ("return", "land")

    @classmethod
    def recall(cls, memory: Memory) -> "Agenda":
        stored = memory.read(_NAME)
        return cls.model_validate_json(stored) if stored else cls()

    def save(self, memory: Memory, now: float) -> None:
        self.saved_at = now
        memory.write(_NAME, self.model_dump_json().encode())
