"""Runs one batch's agent in lock step: its jobs, files, records and restarts. It holds no protocol logic."""

from collections.abc import Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from meshflock.agents.agent import Agent, Inputs, Outputs
from meshflock.agents.briefing import Briefing
from meshflock.agents.device import Devices
from meshflock.agents.operator import Command
from meshflock.agents.parcel import Parcel
from meshflock.agents.relay import RelayUav
from meshflock.agents.relay_site import RelaySite
from meshflock.agents.station import Station
from meshflock.agents.uav import Uavs
from meshflock.core.errors import InputError
from meshflock.scenario.events import require_safe_name
from meshflock.scenario.scenario import Scenario
from meshflock.sim.faults import nodes_of, restarts, span_of
from meshflock.sim.lockstep import Batch, Tick
from meshflock.sim.storage import Storage


class Host:
    def __init__(self, scenario: Scenario, batch: Batch, received: Path | None, wall_clock: bool = False) -> None:
        """Files that UAVs decode are kept under `received`, if given. On a wall clock jobs run beside the loop."""
        self._worker = ThreadPoolExecutor(1) if wall_clock else None
        self._scenario, self._batch = scenario, batch
        self._briefing = briefing = Briefing.of(scenario)
        self.storage = Storage(scenario, briefing, batch.nodes, received)
        mine = (outage for outage in restarts(scenario) if batch.nodes.start in nodes_of(outage, briefing))
        self._downtimes = sorted((span_of(outage, briefing) for outage in mine), key=lambda span: span.start)
        self._records: list[bytes] = []
        self._files: list[Parcel] = []
        self._start(0)

    def step(self, tick: Tick) -> Outputs:
        phase, storage = tick.phase, self.storage
        self._files += storage.new_files(phase)
        while self._downtimes and self._downtimes[0].start <= phase:
            if phase in self._downtimes[0]:
                self._is_down = True
                return Outputs(wake=min(self._downtimes[0].stop, storage.next_file_at))
            del self._downtimes[0]
            self._start(phase)
        files, self._files = self._files, []
        finished = self._results.pop(phase, [])
        while self._running and self._running[0][1].done():
            key, result = self._running.pop(0)
            finished.append((key, result.result()))
        out = self._agent.step(Inputs(phase, tick.positions, tick.heard, files, finished))
        storage.keep(out.delivered, tick.alive)
        if self._downtimes:
            self._records += [record.data for record in out.records]
        for key, work, takes_s in out.jobs:
            # A device's round cannot wait for a late job, and delays no setpoint.
            if self._worker and self._batch.role != "device":
                self._running.append((key, self._worker.submit(work)))
            else:
                self._results.setdefault(phase + self._briefing.phases(takes_s), []).append((key, work()))
        out.wake = min(out.wake, storage.next_file_at, *self._results, *(span.start for span in self._downtimes[:1]))
        return out

    def command(self, command: Command) -> None:
        """For the station's host. Raises InputError if the command is refused."""
        assert isinstance(self._agent, Station)
        if self._is_down:
            raise InputError("the station is restarting. Ask again.")
        self._agent.command(command)

    def share(self, row: int, name: str, content: bytes) -> None:
        """Hand a hosted UAV a file in the next step. Raises InputError for a name that could not be stored."""
        require_safe_name(name)
        self._files.append(self.storage.share(row, name, content))

    def _start(self, phase: int) -> None:
        self._is_down = False
        self._running: list[tuple[Hashable, Future[Any]]] = []
        self._results: dict[int, list[tuple[Hashable, Any]]] = {}
        self._agent = self._new_agent(phase)

    def _new_agent(self, phase: int) -> Agent:
        (role, nodes), scenario, briefing = self._batch, self._scenario, self._briefing
        site = RelaySite.of(scenario)
        if role == "uav":
            places = scenario.airborne[nodes.start : nodes.stop]
            return Uavs(briefing, nodes, places, self.storage.blocks, phase, self._records, site)
        if role == "station":
            return Station(briefing, site, phase, self._records)
        assert site, "only a scenario with a relay has these batches"
        return RelayUav(site, site.first_waypoints[nodes.start], phase) if role == "relay" else Devices(site, nodes)
