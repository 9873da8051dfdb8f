"""A scenario with every file read, every id checked and every default filled in."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from meshflock.core.arrays import Floats
from meshflock.scenario.fleet import Fleet
from meshflock.scenario.formation import Formation
from meshflock.scenario.journey import Journey
from meshflock.scenario.sections.px4 import Origin
from meshflock.scenario.settings import FaultKind, Settings

Polygon = tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class SharedFile:
    """A file that the UAV in `row` gets at `at_s`. Entries with one name have the same bytes."""

    path: Path
    name: str
    size: int
    row: int
    at_s: float


@dataclass(frozen=True)
class Strike:
    at_s: float
    rows: tuple[int, ...]
    """Rows in `Scenario.vehicle_ids`."""


@dataclass(frozen=True)
class Outage:
    """A fault. One that never ends lasts until infinity."""

    kind: FaultKind
    at_s: float
    until_s: float
    rows: tuple[int, ...]
    """Rows in the formation; none for the station."""


class Zones(NamedTuple):
    fence: Polygon | None = None
    no_fly: tuple[Polygon, ...] = ()


@dataclass(frozen=True, eq=False)
class Scenario:
    settings: Settings
    """Complete: positions listed, paths absolute and no default left open."""
    name: str
    formation: Formation
    devices: Formation | None
    files: tuple[SharedFile, ...]
    strikes: tuple[Strike, ...]
    """In time order."""
    outages: tuple[Outage, ...]
    fleet: Fleet
    journey: Journey
    zones: Zones
    """What the swarm's commanded positions keep to: the user's zones, allowing for the route and the position error."""
    separation_m: float
    margin_m: float
    takeoff_m: float
    """How far the whole formation climbs first: 0 unless it starts on the ground."""
    floor_m: float
    ceiling_m: float
    time_limit_s: float

    @property
    def origin(self) -> Origin | None:
        """Where on Earth (0, 0, 0) is, if the scenario or one of its files says."""
        return self.settings.px4.origin

    @property
    def drawn_zones(self) -> Zones:
        """The fence and the no-fly zones as the user gave them, in metres."""
        return Zones._make((self.settings.safety.fence, self.settings.safety.no_fly))

    @property
    def vehicle_ids(self) -> tuple[str, ...]:
        """The swarm's ids, then those of any relays."""
        relay = self.settings.relay
        return (*self.formation.ids, *relay.ids) if relay else self.formation.ids

    @property
    def airborne(self) -> Floats:
        """The formation's positions after any take-off."""
        return self.formation.positions + (0.0, 0.0, self.takeoff_m)  # noqa: RUF005
