"""The truth of a run, sampled for the result files and the displays."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from meshflock.core.arrays import Bools, Floats, Ints
from meshflock.relay.weights import Weights
from meshflock.scenario.scenario import Scenario

MilestoneKind = Literal["strike", "verdict", "order", "start", "stop", "healed", "spread", "learned", "warning"]


class Sample(NamedTuple):
    """One instant. Rows follow `Scenario.vehicle_ids`."""

    t: float
    positions: Floats
    """A destroyed vehicle stays where it was hit."""
    setpoints: Floats
    alive: Bools
    believed_lost: Bools
    cluster: Ints
    """Counted from 0 among the swarm's living UAVs; -1 for the destroyed and relays, a spare among them."""
    progress: Floats
    """The share of all the scenario's packets that each holds; 0 for the relay, and for all if there is no file."""
    outcomes: Ints
    """Running totals of frame receptions, indexed by Channel and Outcome."""
    beacon_phase: Ints
    """When each last sent a beacon, or -1. Those with the same phase interfered with each other."""


class Milestone(NamedTuple):
    t: float
    kind: MilestoneKind
    text: str
    """One sentence. It may hold users' ids and file names."""


class Score(NamedTuple):
    """Test accuracy after a round of learning, from 0 to 1."""

    t: float
    round: int
    accuracy: float
    """Of the mean of the devices' models."""
    worst_device_accuracy: float


@dataclass
class Recording:
    scenario: Scenario
    samples: Sequence[Sample]
    """In time order: at 0, twice a second, at each strike and at the end."""
    milestones: list[Milestone]
    """In time order once the run has ended."""
    scores: list[Score]
    weights: Weights = field(default_factory=dict)
    """The devices', once they have finished their rounds."""
