"""What the world and a host say to each other in lock step, whatever carries it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from meshflock.agents.agent import Outputs
from meshflock.core.arrays import Bools, Floats
from meshflock.radio.air import Air
from meshflock.radio.traffic import Heard, Transmission
from meshflock.results.recording import Recording
from meshflock.scenario.scenario import Scenario
from meshflock.sim.plant import Craft, Plant

Role = Literal["uav", "relay", "station", "device"]


class Batch(NamedTuple):
    """Nodes of one role that are stepped together. A vehicle's node number is its row in `Scenario.vehicle_ids`."""

    role: Role
    nodes: range


@dataclass
class Tick:
    """One active phase, for one batch."""

    phase: int
    positions: Floats
    """As in `Inputs`."""
    alive: Bools
    """Of the same vehicles, so that a destroyed one's displays go quiet. The agent never sees it."""
    heard: Heard


Exchange = Callable[[Mapping[Batch, Tick]], Mapping[Batch, Outputs]]
"""Steps each batch's host with its tick and returns the answers. It may raise BackendError."""


class Flyable(Protocol):
    """The world, as a back end sees it."""

    scenario: Scenario
    received: Path | None
    """The folder in which hosts keep the files that UAVs decode, if the user asked for them."""
    recording: Recording
    craft: Craft
    air: Air
    watchers: list[Callable[[], None]]
    """Called after each sample, where it is safe to raise."""

    def batches(self, swarm_batches: int = 1, alone: Sequence[int] = ()) -> list[Batch]:
        """Every node in one batch, with the swarm split into this many. These rows, and any that restart, alone."""

    def fly(
        self, batches: list[Batch], exchange: Exchange, plant: Plant | None = None, real_time: bool = False
    ) -> None:
        """Run the mission to its end. What has been recorded stays whole if this raises.

        With no plant the vehicles are kinematic. With `real_time` it runs no faster than the wall clock.
        """

    def carry(self, sent: Sequence[Transmission]) -> Heard:
        """Who decodes these frames if they have the air to themselves, for a back end that delivers them itself."""

    def destroy(self, rows: Sequence[int]) -> None:
        """Strike these vehicles in the next phase."""
