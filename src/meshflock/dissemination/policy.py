"""What a dissemination policy is. Policies are found by name in the entry point group `meshflock.policies`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from meshflock.core.arrays import Ints
from meshflock.core.errors import InputError
from meshflock.dissemination.local import LocalTables
from meshflock.dissemination.payloads import Payload
from meshflock.dissemination.schedule import Layout, Schedule

COLD_METHOD = "gnn"
"""The default where there is no snapshot."""


class NeedsSnapshotError(InputError):
    """The policy cannot work from a cold start."""


@dataclass(frozen=True)
class Knowledge:
    """What every UAV knows before it has heard a frame."""

    uavs: int
    layout: Layout | None = None
    """None on a cold start."""
    beacons: Schedule | None = None
    """Only a mission has beacons."""
    packets: int | None = None
    """None in a mission, where files come at any time."""
    payload: Payload = "coded"

    def snapshot_for(self, method: str) -> Layout:
        if self.layout is None:
            raise NeedsSnapshotError(
                f"the method {method!r} needs the snapshot, which a cold start lacks. Choose {COLD_METHOD!r}."
            )
        return self.layout


class Policy(Protocol):
    @property
    def reads_rows(self) -> bool:
        """Whether frames must carry table rows for it."""

    def choose(self, phase: int, tables: LocalTables, uavs: Ints) -> Ints:
        """For each of these hosted UAVs, from its own table alone: SILENT, ANYONE, or the row that it addresses."""


PolicyMaker = Callable[[Knowledge], Policy]
"""What an entry point names."""
