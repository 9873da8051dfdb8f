"""Runs one batch's agent in lock step: its jobs, its files and its block store. It holds no protocol logic."""

from collections.abc import Hashable
from pathlib import Path
from typing import Any

from meshflock.agents.agent import Agent, Inputs, Outputs, Parcel
from meshflock.agents.briefing import JOB_S, Briefing
from meshflock.agents.device import Devices
from meshflock.agents.relay import RelayUav
from meshflock.agents.relay_site import RelaySite
from meshflock.agents.station import Station
from meshflock.agents.uav import Uavs
from meshflock.core.atomic import replacing
from meshflock.core.errors import BackendError
from meshflock.dissemination.blocks import MemoryStore
from meshflock.results.received import received_path
from meshflock.scenario.scenario import Scenario, SharedFile
from meshflock.sim.lockstep import Batch, Tick


def _agent(scenario: Scenario, briefing: Briefing, batch: Batch) -> Agent:
    role, nodes = batch
    if role == "uav":
        return Uavs(briefing, nodes, scenario.airborne[nodes.start : nodes.stop], MemoryStore())
    site = RelaySite.of(briefing, scenario)
    if role == "station":
        return Station(briefing, site)
    assert site, "only a scenario with a relay has these batches"
    return RelayUav(site) if role == "relay" else Devices(site, nodes)


class Host:
    def __init__(self, scenario: Scenario, batch: Batch, received: Path | None) -> None:
        """Files that UAVs decode are kept under `received`, if it is given."""
        briefing = Briefing.of(scenario)
        self._agent = _agent(scenario, briefing, batch)
        self._ids, self._first, self._received = scenario.vehicle_ids, batch.nodes.start, received
        self._job_phases = briefing.phases(JOB_S)
        self._results: dict[int, list[tuple[Hashable, Any]]] = {}
        self._files: dict[int, list[SharedFile]] = {}
        for file in scenario.files:
            if file.row in batch.nodes:
                self._files.setdefault(briefing.phases(file.at_s), []).append(file)

    def step(self, tick: Tick) -> Outputs:
        phase = tick.phase
        try:
            files = [Parcel(file.row, file.name, file.path.read_bytes()) for file in self._files.pop(phase, ())]
            out = self._agent.step(Inputs(phase, tick.positions, tick.heard, files, self._results.pop(phase, ())))
            for node, name, content in out.delivered:
                if self._received and tick.alive[node - self._first]:
                    path = received_path(self._received, self._ids[node], name)
                    path.parent.mkdir(parents=True, exist_ok=True)
                    with replacing(path) as file:
                        file.write(content)
        except OSError as error:
            raise BackendError(f"{error.filename}: {error.strerror}") from error
        for key, work in out.jobs:
            self._results.setdefault(phase + self._job_phases, []).append((key, work()))
        out.wake = min([out.wake, *self._results, *self._files])
        return out
