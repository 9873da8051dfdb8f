"""What each child process is told to do."""

import json
from pathlib import Path
from typing import NamedTuple

from meshflock.scenario.load import as_json, resolve
from meshflock.scenario.scenario import Scenario
from meshflock.scenario.settings import Settings
from meshflock.sim.lockstep import Batch
from meshflock_ros.domain import Domain
from meshflock_ros.names import batch_name


class Assignment(NamedTuple):
    batches: list[Batch]
    scenario: Scenario
    received: Path | None
    domain: Domain
    wall_clock: bool
    hurried: bool = False
    """Whether the run goes as fast as it can."""

    def to_json(self) -> str:
        batches = [(batch.role, batch.nodes.start, batch.nodes.stop) for batch in self.batches]
        received = self.received and str(self.received)
        return json.dumps([batches, as_json(self.scenario), received, self.domain, self.wall_clock, self.hurried])

    @classmethod
    def from_json(cls, text: str) -> "Assignment":
        batches, settings, received, domain, wall_clock, hurried = json.loads(text)
        return cls(
            [Batch(role, range(start, stop)) for role, start, stop in batches],
            resolve(Settings.model_validate(settings), Path.cwd()),
            received and Path(received),
            Domain(*domain),
            wall_clock,
            hurried,
        )


def share_out(batches: list[Batch], swarm_processes: int) -> dict[str, list[Batch]]:
    """Each process's name and batches. Every process costs a start-up, so all but the swarm share one."""
    swarm = [batch for batch in batches if batch.role == "uav"]
    shares = (swarm[first::swarm_processes] for first in range(min(swarm_processes, len(swarm))))
    return {batch_name(share[0]): share for share in shares} | {"ground": batches[len(swarm) :]}
