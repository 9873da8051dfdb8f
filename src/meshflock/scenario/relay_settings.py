"""The keys of a scenario's `relay` section."""

from typing import Annotated

from pydantic import Discriminator, Field, Tag

from meshflock.scenario.fields import BitRate, FilePath, Id, Positive, Section, Speed, Wall, Whole
from meshflock.scenario.forms import Listed, form_of_devices


class Relay(Section):
    devices: Annotated[
        Annotated[FilePath, Tag("Path")] | Annotated[Listed, Tag("Listed")],
        Discriminator(
            form_of_devices,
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
