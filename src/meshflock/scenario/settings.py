"""The keys of a scenario file, with their defaults and limits."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Discriminator, Field, Tag

from meshflock.scenario.fields import (
    BitRate,
    Coordinate,
    FilePath,
    FirstFormat,
    Height,
    Id,
    NonNegative,
    Number,
    Point,
    Positive,
    Section,
    Seed,
    Speed,
    Time,
    Whole,
)
from meshflock.scenario.formation import DEFAULT_RANGE_M
from meshflock.scenario.forms import Grid, Listed, OrFile, Scattered, form_of_formation
from meshflock.scenario.limits import MAX_CORNERS, MAX_EVENT_S, MAX_TIME_LIMIT_S, MAX_UAVS, MAX_WAYPOINTS, MAX_ZONES
from meshflock.scenario.radio_defaults import FREE_SPACE
from meshflock.scenario.sections.disseminate import Disseminate
from meshflock.scenario.sections.failsafes import Failsafes
from meshflock.scenario.sections.link import Link
from meshflock.scenario.sections.px4 import Origin, Px4
from meshflock.scenario.sections.relay import Relay

Corners = Annotated[tuple[tuple[Coordinate, Coordinate], ...], Field(max_length=MAX_CORNERS)]


def _route_from_file(written: Any) -> Any:
    return {"waypoints": written} if isinstance(written, str | Path) else written


def _zones_from_file(written: Any) -> Any:
    return [written] if isinstance(written, str | Path) else written


class Uav(Section):
    """How one UAV differs from the rest."""

    speed_m_s: Speed | None = None
    range_m: Positive | None = None
    pinned: bool = False
    """Whether healing must leave it in its place."""


class Route(Section):
    """The swarm flies along this in formation, after any take-off."""

    waypoints: OrFile[Annotated[tuple[Point, ...], Field(min_length=1, max_length=MAX_WAYPOINTS)]]
    """Where the mean of the first formation's positions goes: a list, or a plan, waypoint or GeoJSON file."""
    height_m: Coordinate | None = None
    """Replaces every waypoint's height."""
    speed_m_s: Speed | None = None
    """By default half the slowest UAV's. What is left of a UAV's speed is for healing."""


class Swarm(Section):
    formation: Annotated[
        Annotated[Scattered, Tag("Scattered")]
        | Annotated[Grid, Tag("Grid")]
        | Annotated[Listed, Tag("Listed")]
        | Annotated[FilePath, Tag("Path")],  # Last, or older pydantic writes any of the others as a path.
        Discriminator(
            form_of_formation,
            custom_error_type="form",
            custom_error_message="give a file's path, or a section with `count`, `grid` or `positions`.",
        ),
    ]
    """A table, a Crazyswarm, Aerostack2 or GeoJSON file, or one of the three forms written in place."""
    speed_m_s: Speed = 5.0
    separation_m: NonNegative | None = None
    """The least distance between UAVs. By default 5 m, or the formation's least spacing if that is smaller."""
    takeoff_m: NonNegative | None = None
    """How far all climb first. By default 0, or from the ground twice the separation, within 1 to 10 m."""
    uavs: dict[Id, Uav] = Field(default={}, max_length=MAX_UAVS)
    position_error_m: NonNegative = 0.0
    """The most by which a UAV's true position differs from where it believes that it is."""
    tracking_error_m: NonNegative | None = None
    """The most by which a vehicle strays from its commanded path. By default the back end's."""
    settling_s: Annotated[Number, Field(ge=0, le=600)] | None = None
    """How long a vehicle may get no nearer to its place before it counts as stuck. By default the back end's."""
    route: Annotated[Route | None, BeforeValidator(_route_from_file)] = None
    """A section, or only a plan, waypoint or GeoJSON file."""
    start: Literal["known", "cold"] = "known"
    """Cold: nobody knows the formation until the station has collected it."""

    @property
    def error_m(self) -> float:
        """The most by which a UAV is truly off its commanded path."""
        return self.position_error_m + (self.tracking_error_m or 0.0)


class Radio(Section):
    range_m: Positive = DEFAULT_RANGE_M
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
    model: str = FREE_SPACE
    """The channel model that gives each air-to-air link's loss."""
    model_parameters: dict[str, Number] = Field(default={}, max_length=100)
    """The model's own settings."""


class Heal(Section):
    method: str = "direct"
    """The planner that reconnects a split swarm."""
    weights: FilePath | None = None
    """A learned planner's file or folder of weights. By default those that come with it."""
    margin_m: NonNegative | None = None
    """How much shorter than the range a planned link must be. By default 5% of the least range."""
    two_connected: bool = False
    """Whether to plan a network that survives any one more loss."""


class Damage(Section):
    at_s: Time
    lost: tuple[Id, ...]
    """The UAVs destroyed then. The relay may be among them."""


FaultKind = Literal["silence", "no_ground_link", "restart", "station_restart"]


class Fault(Section):
    at_s: Time
    kind: FaultKind
    uavs: tuple[Id, ...] = ()
    for_s: Annotated[Number, Field(gt=0, le=MAX_EVENT_S)] | None = None
    """By default a restart takes a second, and a link stays down."""


class Safety(Section):
    fence: OrFile[Corners] | None = None
    """The corners, east and north, of the polygon that UAVs stay inside; or a file, with its no-fly zones too."""
    no_fly: Annotated[tuple[OrFile[Corners], ...], Field(max_length=MAX_ZONES), BeforeValidator(_zones_from_file)] = ()
    """Polygons that UAVs stay out of, at every height, or files of them."""
    floor_m: Height | None = None
    """By default twice the separation, within 1 to 10 m, or the lowest airborne UAV if that is lower."""
    ceiling_m: Height | None = None
    """By default 120 m, or four separations above the highest airborne UAV if that is higher."""


class Settings(Section):
    """A scenario file as written. `resolve` turns it into a Scenario."""

    format: FirstFormat = 1
    name: str | None = None
    """By default the scenario file's stem."""
    seed: Seed = 0
    time_limit_s: Annotated[Number, Field(gt=0, le=MAX_TIME_LIMIT_S)] | None = None
    """Simulated time. By default an hour after the last scheduled event."""
    stay_s: Time = 0.0
    """The run lasts at least this long, for a user who wants to command it."""
    origin: OrFile[Origin] | None = None
    """Where on Earth (0, 0, 0) is, or a file whose home it is. By default the first home in the scenario's files."""
    swarm: Swarm
    radio: Radio = Radio()
    disseminate: Disseminate = Disseminate()
    heal: Heal = Heal()
    damage: tuple[Damage, ...] = ()
    faults: Annotated[tuple[Fault, ...], Field(max_length=10_000)] = ()
    safety: Safety = Safety()
    relay: Relay | None = None
    px4: Px4 = Px4()
    link: Link = Link()
    failsafes: Failsafes = Failsafes()
    warnings: tuple[str, ...] = ()
    """Shown before the mission flies. Reading adds whatever its files hold that is not flown, or not as written."""
