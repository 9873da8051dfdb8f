"""The keys of a scenario file, with their defaults and limits."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Point = tuple[float, float, float]
Wall = tuple[float, float, float, float]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)


class Scattered(Section):
    """UAVs drawn uniformly over a square, connected at the radio's range."""

    count: Annotated[int, Field(ge=1)]
    density_per_km2: Positive = 200.0
    height_m: tuple[float, float] = (30.0, 60.0)
    seed: int | None = None


class Grid(Section):
    grid: tuple[Annotated[int, Field(ge=1)], Annotated[int, Field(ge=1)]]
    spacing_m: Positive
    height_m: float = 30.0


class Listed(Section):
    positions: dict[str, Point]


class Swarm(Section):
    formation: Path | Scattered | Grid | Listed
    speed_m_s: Positive = 5.0
    separation_m: NonNegative | None = None
    takeoff_m: NonNegative | None = None


class Radio(Section):
    range_m: Positive = 120.0
    loss: Annotated[float, Field(ge=0, le=1)] = 0.0
    phase_s: Annotated[float, Field(ge=0.001, le=0.5)] = 0.01
    frames_per_phase: Annotated[int, Field(ge=1, le=64)] = 4
    frame_bytes: Annotated[int, Field(ge=512, le=9000)] = 1400
    beacon_every: Annotated[int, Field(ge=2, le=100)] = 4
    ground_bit_s: Annotated[float, Field(ge=1000)] = 250_000.0


class File(Section):
    path: Path
    holder: str
    name: str | None = None
    at_s: NonNegative = 0.0


class Disseminate(Section):
    files: tuple[File, ...] = ()
    method: str = "schedule"


class Heal(Section):
    method: str = "direct"
    margin_m: NonNegative | None = None


class Damage(Section):
    at_s: NonNegative
    lost: tuple[str, ...]


class Safety(Section):
    fence: tuple[tuple[float, float], ...] | None = None
    floor_m: float | None = None
    ceiling_m: float | None = None


class Relay(Section):
    devices: Path | Listed
    planner: str = "fair"
    id: str = "relay"
    walls: tuple[Wall, ...] = ()
    rounds: Annotated[int, Field(ge=1, le=100_000)] = 200
    speed_m_s: Positive = 5.0
    altitude_m: Positive = 10.0
    bit_s: Annotated[float, Field(ge=1000)] = 6_000_000.0


class Settings(Section):
    """A scenario file as written. `resolve` turns it into a Scenario."""

    format: Literal[1] = 1
    name: str | None = None
    seed: int = 0
    time_limit_s: Positive | None = None
    swarm: Swarm
    radio: Radio = Radio()
    disseminate: Disseminate = Disseminate()
    heal: Heal = Heal()
    damage: tuple[Damage, ...] = ()
    safety: Safety = Safety()
    relay: Relay | None = None
