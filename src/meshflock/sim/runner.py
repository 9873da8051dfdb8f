"""One batch's agent together with its jobs."""

from collections.abc import Hashable, Sequence
from concurrent.futures import Executor, Future
from typing import Any

from meshflock.agents.agent import Agent, Inputs, Outputs
from meshflock.agents.briefing import Briefing
from meshflock.agents.learning.device import Devices
from meshflock.agents.learning.relay import RelayUav, recorded_waypoints
from meshflock.agents.learning.site import RelaySite
from meshflock.agents.parcel import Parcel, Portion
from meshflock.agents.station.station import Station
from meshflock.agents.swarm.uav import Uavs
from meshflock.core.arrays import Floats
from meshflock.dissemination.blocks import BlockStore
from meshflock.radio.traffic import Heard
from meshflock.scenario.scenario import Scenario
from meshflock.sim.lockstep import Batch


def new_agent(scenario: Scenario, batch: Batch, blocks: BlockStore, phase: int, records: Sequence[bytes]) -> Agent:
    """One that starts in `phase` with the records that it had stored."""
    (role, nodes), briefing, site = batch, Briefing.of(scenario), RelaySite.of(scenario)
    if role == "uav":
        return Uavs(briefing, nodes, scenario.airborne[nodes.start : nodes.stop], blocks, phase, records, site)
    if role == "station":
        return Station(briefing, site, phase, records)
    assert site, "only a scenario with a relay has these batches"
    if role == "relay":
        return RelayUav(site, [site.first_waypoints[nodes.start], *recorded_waypoints(records)][-1], phase)
    return Devices(site, nodes, phase)


class Runner:
    def __init__(self, agent: Agent, briefing: Briefing, worker: Executor | None) -> None:
        """Jobs run on the worker, beside the loop. With none, each takes its stated time."""
        self.agent, self._briefing, self._worker = agent, briefing, worker
        self._running: list[tuple[Hashable, Future[Any]]] = []
        self._results: dict[int, list[tuple[Hashable, Any]]] = {}

    def step(self, phase: int, positions: Floats, heard: Heard, files: Sequence[Parcel | Portion]) -> Outputs:
        finished = [each for due in sorted(self._results) if due <= phase for each in self._results.pop(due)]
        while self._running and self._running[0][1].done():
            key, result = self._running.pop(0)
            finished.append((key, result.result()))
        out = self.agent.step(Inputs(phase, positions, heard, files, finished))
        for key, work, takes_s, punctual in out.jobs:
            if self._worker and not punctual:
                self._running.append((key, self._worker.submit(work)))
            else:
                self._results.setdefault(phase + self._briefing.phases(takes_s), []).append((key, work()))
        out.wake = min([out.wake, *self._results])
        return out
