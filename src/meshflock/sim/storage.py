"""One batch's disk: the files that its UAVs are handed, their block store, and the files that they decode."""

from collections.abc import Callable, Sequence
from pathlib import Path

from meshflock.agents.agent import NEVER
from meshflock.agents.briefing import Briefing
from meshflock.agents.parcel import Parcel
from meshflock.core.arrays import Bools
from meshflock.core.atomic import replacing
from meshflock.core.errors import BackendError
from meshflock.core.pieces import pieces_of
from meshflock.results.received import plain_name, received_path
from meshflock.scenario.scenario import Scenario, SharedFile
from meshflock.sim.block_store import DiskStore

LARGEST_ANNOUNCED = 1_000_000


class Storage:
    """It outlives a restart of the agent."""

    def __init__(self, scenario: Scenario, briefing: Briefing, nodes: range, received: Path | None) -> None:
        self.blocks = DiskStore()
        self.on_delivered: Callable[[int, str, bytes], None] | None = None
        """Called with the row, name and content of each decoded file of at most LARGEST_ANNOUNCED bytes."""
        self._ids, self._first, self._received = scenario.vehicle_ids, nodes.start, received
        self._files: dict[int, list[SharedFile]] = {}
        for file in scenario.files:
            if file.row in nodes:
                self._files.setdefault(briefing.phases(file.at_s), []).append(file)

    @property
    def next_file_at(self) -> int:
        return min(self._files, default=NEVER)

    def new_files(self, phase: int) -> Sequence[Parcel]:
        return [Parcel(file.row, file.name, file.size, pieces_of(file.path)) for file in self._files.pop(phase, ())]

    def keep(self, delivered: Sequence[Parcel], alive: Bools) -> None:
        self.blocks.commit()
        for node, name, size, pieces in delivered:
            if not alive[node - self._first]:
                continue
            if self.on_delivered and size <= LARGEST_ANNOUNCED:
                pieces = [content := b"".join(pieces)]
                self.on_delivered(node, name, content)
            if self._received:
                path = received_path(self._received, self._ids[node], plain_name(name))
                try:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    with replacing(path) as file:
                        file.writelines(pieces)
                except OSError as error:
                    raise BackendError(f"{error.filename}: {error.strerror}") from error
