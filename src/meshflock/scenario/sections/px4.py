"""The keys of a scenario's `px4` section. None names a program, so that reading a scenario never runs one."""

from ipaddress import IPv4Address
from typing import Annotated, Literal

from pydantic import Field, model_validator

from meshflock.scenario.fields import Id, Number, Positive, Section, Whole

# MAVLink has 255 system ids, and the highest are for ground stations.
MAX_AUTOPILOTS = 250

Port = Annotated[Whole, Field(ge=1, le=65535)]
Ending = Literal["hold", "land", "return"]


class Origin(Section):
    """Where on Earth the scenario's (0, 0, 0) is."""

    latitude_deg: Annotated[Number, Field(ge=-85, le=85)]
    longitude_deg: Annotated[Number, Field(ge=-180, le=180)]
    altitude_m: Annotated[Number, Field(ge=-400, le=8000)]
    """Above mean sea level."""


class Address(Section):
    """Where a running autopilot speaks MAVLink: at a UDP `port`, or on a serial `device`."""

    host: IPv4Address = IPv4Address("127.0.0.1")
    port: Port | None = None
    device: Annotated[str, Field(pattern=r"^/[^\x00]+$")] | None = None
    """Such as /dev/ttyACM0."""
    baud: Annotated[Whole, Field(ge=57_600, le=12_000_000)] = 921_600
    system_id: Annotated[Whole, Field(ge=1, le=MAX_AUTOPILOTS)]
    local_port: Port | None = None
    """By default 24540 plus the system id. PX4 answers only the first port that it heard, so keep it between runs."""

    @model_validator(mode="after")
    def _one_way(self) -> "Address":
        if (self.port is None) == (self.device is None):
            raise ValueError("give either `port`, for UDP, or `device`, for a serial port.")
        return self


class Px4(Section):
    origin: Origin | None = None
    """By default PX4's usual home for instances that we start, or else the ground beneath the first vehicle's start."""
    vehicles: dict[Id, Address] = Field(default={}, max_length=MAX_AUTOPILOTS)
    """Every vehicle's autopilot. By default they are SITL instances on this machine, in the formation's order."""
    first_instance: Annotated[Whole, Field(ge=0, lt=MAX_AUTOPILOTS)] = 0
    """The first vehicle's SITL instance, for when lower ones are in use."""
    reach_m: Positive = 500.0
    """A vehicle that stands further than this from its start is refused, since the origin is then likely wrong."""
    ending: Ending | None = None
    """What vehicles do when the run ends. By default they land, except instances that we start, which only hold."""
