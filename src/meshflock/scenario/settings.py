"""The keys of a scenario file, with their defaults and limits."""

import difflib
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Discriminator, Field, Tag, model_validator
from pydantic_core import PydanticCustomError

from meshflock.core.errors import did_you_mean
from meshflock.scenario.limits import MAX_COORDINATE_M, MAX_EVENT_S, MAX_FILES, MAX_TIME_LIMIT_S, MAX_UAVS
from meshflock.scenario.points import id_problem


def _refuse_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"this should be a number, not {value}.")
    return value


def _valid_id(name: str) -> str:
    if problem := id_problem(name):
        raise ValueError(problem)
    return name


def _valid_path(path: Path) -> Path:
    if "\0" in str(path):
        raise ValueError("a path cannot hold the character \\0. Put it in single quotes.")
    return path


Number = Annotated[float, BeforeValidator(_refuse_boolean)]
Whole = Annotated[int, BeforeValidator(_refuse_boolean)]
Seed = Annotated[Whole, Field(ge=0, lt=2**63)]
Count = Annotated[Whole, Field(ge=1, le=MAX_UAVS)]
Positive = Annotated[Number, Field(gt=0, le=MAX_COORDINATE_M)]
NonNegative = Annotated[Number, Field(ge=0, le=MAX_COORDINATE_M)]
Speed = Annotated[Number, Field(ge=0.01, le=1000)]
BitRate = Annotated[Number, Field(ge=1000, le=1e11)]
Time = Annotated[Number, Field(ge=0, le=MAX_EVENT_S)]
Coordinate = Annotated[Number, Field(ge=-MAX_COORDINATE_M, le=MAX_COORDINATE_M)]
# Wider than a coordinate, since the default ceiling lies above the highest UAV.
Height = Annotated[Number, Field(ge=-MAX_COORDINATE_M, le=10 * MAX_COORDINATE_M)]
Point = tuple[Coordinate, Coordinate, Coordinate]
Wall = tuple[Coordinate, Coordinate, Coordinate, Coordinate]
Id = Annotated[str, AfterValidator(_valid_id)]
FilePath = Annotated[Path, AfterValidator(_valid_path)]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, use_attribute_docstrings=True
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys_without_empty_sections(cls, written: Any) -> Any:
        if not isinstance(written, dict):
            return written
        fields = cls.model_fields
        for key in written:
            if key not in fields:
                context = {"key": str(key), "cure": did_you_mean(str(key), fields)}
                raise PydanticCustomError("unknown_key", "unknown key '{key}'. {cure}", context)
        # A number left blank stays, and is refused: it is more likely forgotten than meant as the default.
        return {
            key: value
            for key, value in written.items()
            if value is not None or not (isinstance(fields[key].default, Section) or fields[key].default == ())
        }


class Scattered(Section):
    """UAVs drawn uniformly over a square, connected at the radio's range."""

    count: Count
    density_per_km2: Positive = 200.0
    height_m: tuple[Coordinate, Coordinate] = (30.0, 60.0)
    """The lowest and the highest."""
    seed: Seed | None = None
    """By default the scenario's."""


class Grid(Section):
    """A level grid of UAVs."""

    grid: tuple[Count, Count]
    """Columns (east) and rows (north)."""
    spacing_m: Positive
    height_m: Coordinate = 30.0


class Listed(Section):
    """Positions written in the scenario itself."""

    positions: Annotated[dict[Id, Point], Field(min_length=1, max_length=MAX_UAVS)]
    """Each id's east, north and up in metres."""


def _form_of_formation(written: Any) -> str:
    """Which form is meant, even with a key misspelt, so that errors speak of that form alone."""
    if isinstance(written, dict):
        for form, key in (("Listed", "positions"), ("Grid", "grid"), ("Grid", "spacing_m")):
            if difflib.get_close_matches(key, [str(name) for name in written], cutoff=0.7):
                return form
        return "Scattered"
    return "Path" if isinstance(written, str | Path) else type(written).__name__


def _form_of_devices(written: Any) -> str:
    return "Listed" if isinstance(written, dict) else _form_of_formation(written)


class Swarm(Section):
    formation: Annotated[
        Annotated[FilePath, Tag("Path")]
        | Annotated[Scattered, Tag("Scattered")]
        | Annotated[Grid, Tag("Grid")]
        | Annotated[Listed, Tag("Listed")],
        Discriminator(
            _form_of_formation,
            custom_error_type="form",
            custom_error_message="give a file's path, or a section with `count`, `grid` or `positions`.",
        ),
    ]
    """A CSV or Crazyswarm file, or one of the three forms written in place."""
    speed_m_s: Speed = 5.0
    separation_m: NonNegative | None = None
    """The least distance between UAVs. By default 5 m, or the formation's least spacing if that is smaller."""
    takeoff_m: NonNegative | None = None
    """How far all climb first. By default 0, or from the ground twice the separation, within 1 to 10 m."""


class Radio(Section):
    range_m: Positive = 120.0
    """How far a lone sender is heard, air to air."""
    loss: Annotated[Number, Field(ge=0, le=1)] = 0.0
    """The chance that any frame is lost, air-to-air or air-to-ground, on top of SINR."""
    phase_s: Annotated[Number, Field(ge=0.001, le=0.5)] = 0.01
    frames_per_phase: Annotated[Whole, Field(ge=1, le=64)] = 4
    frame_bytes: Annotated[Whole, Field(ge=512, le=9000)] = 1400
    beacon_every: Annotated[Whole, Field(ge=2, le=100)] = 4
    """One mesh phase in this many is for beacons."""
    ground_bit_s: BitRate = 250_000.0
    """The rate of the air-to-ground channel."""


class File(Section):
    path: FilePath
    holder: Id
    """The UAV that has the file first."""
    name: str | None = None
    """What the file is called in the swarm. By default the last part of its path."""
    at_s: Time = 0.0
    """When the holder gets it."""


class Disseminate(Section):
    files: Annotated[tuple[File, ...], Field(max_length=MAX_FILES)] = ()
    method: str = "schedule"
    """The policy that decides who sends."""


class Heal(Section):
    method: str = "direct"
    """The planner that reconnects a split swarm."""
    margin_m: NonNegative | None = None
    """How much shorter than the range a planned link must be. By default 5% of the range."""


class Damage(Section):
    at_s: Time
    lost: tuple[Id, ...]
    """The UAVs destroyed then. The relay may be among them."""


class Safety(Section):
    fence: Annotated[tuple[tuple[Coordinate, Coordinate], ...], Field(max_length=1000)] | None = None
    """The corners, east and north, of the polygon that UAVs stay inside."""
    floor_m: Height | None = None
    """By default twice the separation, within 1 to 10 m, or the lowest airborne UAV if that is lower."""
    ceiling_m: Height | None = None
    """By default 120 m, or four separations above the highest airborne UAV if that is higher."""


class Relay(Section):
    devices: Annotated[
        Annotated[FilePath, Tag("Path")] | Annotated[Listed, Tag("Listed")],
        Discriminator(
            _form_of_devices,
            custom_error_type="form",
            custom_error_message="give a file's path, or a section with `positions`.",
        ),
    ]
    """The ground devices that learn together."""
    planner: str = "fair"
    id: Id = "relay"
    walls: Annotated[tuple[Wall, ...], Field(max_length=1000)] = ()
    """Obstacles to the devices' links, each as x1, y1, x2, y2."""
    rounds: Annotated[Whole, Field(ge=1, le=100_000)] = 200
    speed_m_s: Speed = 5.0
    altitude_m: Positive = 10.0
    bit_s: BitRate = 6_000_000.0
    """The rate of the channel that the devices and the relay share."""


class Settings(Section):
    """A scenario file as written. `resolve` turns it into a Scenario."""

    format: Annotated[Literal[1], BeforeValidator(lambda written: 1 if written == "1" else written)] = 1
    name: str | None = None
    """By default the scenario file's stem."""
    seed: Seed = 0
    time_limit_s: Annotated[Number, Field(gt=0, le=MAX_TIME_LIMIT_S)] | None = None
    """Simulated time. By default an hour after the last scheduled event."""
    swarm: Swarm
    radio: Radio = Radio()
    disseminate: Disseminate = Disseminate()
    heal: Heal = Heal()
    damage: tuple[Damage, ...] = ()
    safety: Safety = Safety()
    relay: Relay | None = None
