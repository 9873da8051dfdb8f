"""What the referee asks of every stage."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

from meshflock.agents.agent import Event
from meshflock.results.recording import Milestone, MilestoneKind, Recording, Sample


class Stage(ABC):
    def __init__(self, recording: Recording) -> None:
        self._recording, self._scenario = recording, recording.scenario

    @abstractmethod
    def event(self, t: float, event: Event) -> None:
        """Every event of a living node comes here, whichever stage it is of."""

    def sampled(self) -> None:  # noqa: B027
        """A sample was added to the recording."""

    @abstractmethod
    def finished(self) -> bool:
        """Whether the stage has met its goal or can get no further."""

    @abstractmethod
    def shortfalls(self) -> Iterator[str]:
        """How it has missed its goal."""

    @property
    def _now(self) -> Sample:
        return self._recording.samples[-1]

    def _mark(self, t: float, kind: MilestoneKind, text: str) -> None:
        self._recording.milestones.append(Milestone(t, kind, text))
