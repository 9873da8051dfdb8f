"""What the plant and its flight process tell each other, as lines of JSON."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from meshflock.safety.checker import Rules
from meshflock.scenario.sections.px4 import Address, Ending, Origin

Points = list[tuple[float, float, float]]
Verb = Literal["begin", "fly", "land", "destroy", "report"]


class Entry(BaseModel):
    name: str
    start: tuple[float, float, float]
    speed_m_s: float
    on_route: bool
    address: Address
    environment: dict[str, str]
    """Of the SITL instance to start, if any."""


class Manifest(BaseModel):
    """The first line."""

    entries: list[Entry]
    route_times_s: list[float]
    route_offsets: Points
    rules: Rules
    origin: Origin | None
    reach_m: float
    ending: Ending
    build: Path | None
    timeout_s: float


class Order(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    verb: Verb
    rows: list[int] = []
    setpoints: Points = []


class Report(BaseModel):
    """Sent when all are at their starts, for each order to report, and at the end."""

    positions: Points = []
    mishaps: dict[int, str] = {}
    """All so far, by row."""
    failure: str | None = None
