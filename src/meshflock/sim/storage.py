"""One batch's disk: the files that its UAVs are handed, their block store, and the files that they decode."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from meshflock.agents.agent import NEVER
from meshflock.agents.briefing import Briefing
from meshflock.agents.parcel import Parcel
from meshflock.core.arrays import Bools
from meshflock.core.atomic import replacing
from meshflock.core.errors import BackendError
from meshflock.dissemination.blocks import BlockStore, MemoryStore
from meshflock.results.received import received_path
from meshflock.scenario.scenario import Scenario, SharedFile


@contextmanager
def _as_backend_error() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BackendError(f"{error.filename}: {error.strerror}") from error


class Storage:
    """It outlives a restart of the agent."""

    def __init__(self, scenario: Scenario, briefing: Briefing, nodes: range, received: Path | None) -> None:
        self.blocks: BlockStore = MemoryStore()
        self._ids, self._first, self._received = scenario.vehicle_ids, nodes.start, received
        self._files: dict[int, list[SharedFile]] = {}
        for file in scenario.files:
            if file.row in nodes:
                self._files.setdefault(briefing.phases(file.at_s), []).append(file)

    @property
    def next_file_at(self) -> int:
        return min(self._files, default=NEVER)

    def new_files(self, phase: int) -> Sequence[Parcel]:
        if phase not in self._files:
            return ()
        with _as_backend_error():
            return [Parcel(file.row, file.name, file.path.read_bytes()) for file in self._files.pop(phase)]

    def keep(self, delivered: Sequence[Parcel], alive: Bools) -> None:
        for node, name, content in delivered:
            if self._received and alive[node - self._first]:
                path = received_path(self._received, self._ids[node], name)
                with _as_backend_error():
                    path.parent.mkdir(parents=True, exist_ok=True)
                    with replacing(path) as file:
                        file.write(content)
