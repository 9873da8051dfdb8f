"""What one of a user's files holds, before it is placed about an origin."""

import math
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from meshflock.core.errors import InputError
from meshflock.scenario.formation import Formation

Datum = Literal["ground", "sea", "terrain", "unsaid"]
"""What a height is above. The ground is level, and at the file's home if it has one."""


class Place(NamedTuple):
    where: str
    """The file, and the row or item, for messages."""
    latitude_deg: float
    longitude_deg: float
    height_m: float = math.nan
    """NaN if the file gives none."""
    datum: Datum = "ground"

    def checked(self, order: str = "latitude, longitude") -> "Place":
        if not (abs(self.latitude_deg) <= 90 and abs(self.longitude_deg) <= 180):
            raise InputError(
                f"{self.where}: latitude {self.latitude_deg:.10g} and longitude {self.longitude_deg:.10g} are not on "
                f"Earth. Give degrees on WGS84, in the order {order}."
            )
        return self


class Area(NamedTuple):
    where: str
    keep_inside: bool | None
    """None if the file does not say whether this is a fence or a no-fly zone."""
    corners: list[Place]
    """For a circle, its centre."""
    holes: tuple[list[Place], ...] = ()
    radius_m: float = 0.0


@dataclass
class Contents:
    source: str
    kind: str
    """The format, in words."""
    home: Place | None = None
    """On the ground. Its height is above sea level."""
    formation: Formation | None = None
    """Vehicles or devices, if they are in metres."""
    marks: dict[str, Place] = field(default_factory=dict)
    """Vehicles or devices by id, if they are in degrees."""
    routes: list[list[Place]] = field(default_factory=list)
    areas: list[Area] = field(default_factory=list)
    inside_every_fence: bool = False
    """Whether several fences all hold at once, as an autopilot's do, or each adds ground to the others."""
    left_out: list[str] = field(default_factory=list)
    """Sentences that name the vehicles and other things that were passed over."""
    not_flown: list[str] = field(default_factory=list)
    """Sentences that name the items of the route that a swarm does not fly."""

    @property
    def has_points(self) -> bool:
        return bool(self.formation or self.marks)
