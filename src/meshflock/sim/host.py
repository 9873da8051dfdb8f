"""Runs one batch's agent in lock step: its jobs, its files and its block store. It holds no protocol logic."""

from collections.abc import Hashable
from pathlib import Path
from typing import Any

from meshflock.agents.agent import Agent, Inputs, Outputs
from meshflock.agents.briefing import JOB_S, Briefing
from meshflock.agents.device import Devices
from meshflock.agents.relay import RelayUav
from meshflock.agents.relay_site import RelaySite
from meshflock.agents.station import Station
from meshflock.agents.uav import Uavs
from meshflock.dissemination.blocks import BlockStore
from meshflock.scenario.scenario import Scenario
from meshflock.sim.lockstep import Batch, Tick
from meshflock.sim.storage import Storage


def _agent(scenario: Scenario, briefing: Briefing, batch: Batch, blocks: BlockStore) -> Agent:
    role, nodes = batch
    if role == "uav":
        return Uavs(briefing, nodes, scenario.airborne[nodes.start : nodes.stop], blocks)
    site = RelaySite.of(briefing, scenario)
    if role == "station":
        return Station(briefing, site)
    assert site, "only a scenario with a relay has these batches"
    return RelayUav(site) if role == "relay" else Devices(site, nodes)


class Host:
    def __init__(self, scenario: Scenario, batch: Batch, received: Path | None) -> None:
        """Files that UAVs decode are kept under `received`, if it is given."""
        briefing = Briefing.of(scenario)
        self._storage = Storage(scenario, briefing, batch.nodes, received)
        self._agent = _agent(scenario, briefing, batch, self._storage.blocks)
        self._job_phases = briefing.phases(JOB_S)
        self._results: dict[int, list[tuple[Hashable, Any]]] = {}

    def step(self, tick: Tick) -> Outputs:
        phase, storage = tick.phase, self._storage
        out = self._agent.step(
            Inputs(phase, tick.positions, tick.heard, storage.new_files(phase), self._results.pop(phase, ()))
        )
        storage.keep(out.delivered, tick.alive)
        for key, work in out.jobs:
            self._results.setdefault(phase + self._job_phases, []).append((key, work()))
        out.wake = min(out.wake, storage.next_file_at, *self._results)
        return out
