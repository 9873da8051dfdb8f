"""The seam between an agent and whatever runs it. An agent does no I/O and reads no clock."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from meshflock.agents.parcel import Parcel, Portion
from meshflock.core.arrays import Floats, Ints
from meshflock.radio.traffic import SILENCE, Heard, Transmission

NEVER = 2**62
JOB_S = 0.2


class Event(NamedTuple):
    """Something for the record and the displays. No agent ever receives one."""

    kind: str
    node: int
    detail: dict[str, Any]
    """JSON values only."""
    data: bytes = b""


class Job(NamedTuple):
    """Slow work for the back end to run beside the loop. `key` names all its inputs."""

    key: Hashable
    work: Callable[[], Any]
    takes_s: float = JOB_S
    """In lock step."""
    punctual: bool = False
    """Whether it must end after just that time on a wall clock too, and so runs in the loop."""


class Record(NamedTuple):
    """Something to store before any frame of the same step is sent. A node that restarts gets its records back."""

    nodes: Sequence[int]
    data: bytes


@dataclass
class Inputs:
    phase: int
    positions: Floats
    """Where the hosted vehicles believe that they are, relative to the route. Empty for those that do not fly."""
    heard: Heard = SILENCE
    new_files: Sequence[Parcel | Portion] = ()
    finished: Sequence[tuple[Hashable, Any]] = ()
    """The key and the result of each job that has ended."""


@dataclass
class Outputs:
    wake: int = NEVER
    """The next phase in which the agent must be stepped even if it hears nothing."""
    patient: bool = False
    """Whether mesh frames may wait until then, which spares a real computer most of its steps."""
    sent: list[Transmission] = field(default_factory=list)
    setpoints: Floats | None = None
    """Where each hosted vehicle is to fly, straight and at its speed; None if nothing changed."""
    landing: list[int] = field(default_factory=list)
    """The nodes whose vehicles are to come straight down."""
    holdings: Ints | None = None
    """For the displays, per hosted UAV: packets held, and a digest of which; None if nothing changed."""
    events: list[Event] = field(default_factory=list)
    delivered: list[Parcel] = field(default_factory=list)
    jobs: list[Job] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)


class Agent(Protocol):
    """A batch of one role's nodes. Stepping it in a phase in which it has nothing to do changes nothing."""

    def step(self, inputs: Inputs) -> Outputs: ...
