"""What whoever has tasks knows of those who run them."""

import pickle
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, Literal, NamedTuple, TypeVar

from meshflock.core.errors import BackendError

Task = TypeVar("Task")
Result = TypeVar("Result")


class Failure(NamedTuple):
    """Why a task gave no result."""

    kind: Literal["raised", "hung", "crashed"]
    cause: str
    trace: str = ""

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        return cls("raised", f"{type(error).__name__}: {error}", "".join(traceback.format_exception(error)))


@dataclass(frozen=True)
class Job(Generic[Task, Result]):
    """It goes to each worker once, and must carry all that it needs: a worker may have none of our files."""

    work: Callable[[Task], Result]
    prepare: Callable[[], None] | None = None
    """Called in each worker before its first task, with no time limit."""
    limit_s: float | None = None
    """For each task."""


class Workers(ABC):
    """Jobs, tasks and results travel as pickles between our own processes. None is stored."""

    def each(self, job: Job[Task, Result], tasks: Iterable[Task]) -> Iterator[tuple[int, Result | Failure]]:
        """Each task's place and outcome, as they finish."""
        for place, outcome in self.run(pickle.dumps(job), map(pickle.dumps, tasks), job.limit_s):
            yield place, pickle.loads(outcome)

    @abstractmethod
    def run(self, job: bytes, tasks: Iterable[bytes], limit_s: float | None) -> Iterator[tuple[int, bytes]]:
        """As `each`, on pickles."""

    @abstractmethod
    def close(self) -> None:
        """End whatever still runs."""


def mapped(workers: Workers | None, work: Callable[[Task], Result], tasks: Iterable[Task]) -> list[Result]:
    """The results in order, computed here if there are no workers. Raises BackendError if a worker's task fails."""
    if workers is None:
        return [work(task) for task in tasks]
    results = {}
    for place, outcome in workers.each(Job(work), tasks):
        if isinstance(outcome, Failure):
            raise BackendError(f"a worker's task failed: {outcome.cause}\n{outcome.trace}".strip())
        results[place] = outcome
    return [results[place] for place in range(len(results))]
