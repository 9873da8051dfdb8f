"""The keys of a scenario's `relay` section."""

from typing import Annotated

from pydantic import Discriminator, Field, Tag

from meshflock.scenario import relay_defaults as defaults
from meshflock.scenario.fields import BitRate, FilePath, Id, Positive, Section, Speed, Wall, Whole
from meshflock.scenario.forms import Listed, form_of_devices


class Relay(Section):
    devices: Annotated[
        Annotated[Listed, Tag("Listed")] | Annotated[FilePath, Tag("Path")],
        Discriminator(
            form_of_devices,
            custom_error_type="form",
            custom_error_message="give a file's path, or a section with `positions`.",
        ),
    ]
    """The ground devices that learn together."""
    planner: str = defaults.PLANNER
    learner: defaults.LearnerName | None = None
    """By default `corrected` under the tour, and the paper's `dsgd` under any other planner."""
    task: FilePath | None = None
    """A Python file with a model and data of the user's own. It is run when the scenario is flown."""
    data: FilePath | None = None
    """A folder of IDX images for the built-in model. By default it learns digits."""
    split: defaults.Split = "iid"
    count: Annotated[Whole, Field(ge=1, le=defaults.MOST_RELAYS)] = 1
    """Relays that share the work."""
    id: Id = "relay"
    """Several relays are called `relay-1`, `relay-2` and so on."""
    send_spare: bool = True
    """Whether the station replaces a lost relay with a UAV that the mesh can spare."""
    walls: Annotated[tuple[Wall, ...], Field(max_length=defaults.MOST_WALLS)] = ()
    """Obstacles to the devices' links, each as x1, y1, x2, y2."""
    rounds: Annotated[Whole, Field(ge=1, le=defaults.MOST_ROUNDS)] = defaults.ROUNDS
    speed_m_s: Speed = defaults.SPEED
    altitude_m: Positive = defaults.ALTITUDE_M
    bit_s: BitRate = 6_000_000.0
    """The rate of the channel that the devices and the relay share."""

    @property
    def ids(self) -> tuple[str, ...]:
        return (self.id,) if self.count == 1 else tuple(f"{self.id}-{number + 1}" for number in range(self.count))
