"""Runs one batch's agent in lock step: its files, records and restarts. It holds no protocol logic."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from meshflock.agents.agent import Outputs
from meshflock.agents.briefing import Briefing
from meshflock.agents.parcel import Parcel
from meshflock.agents.station.operator import Command
from meshflock.agents.station.station import Station
from meshflock.core.errors import InputError
from meshflock.scenario.events import require_safe_name
from meshflock.scenario.scenario import Scenario
from meshflock.sim.faults import nodes_of, restarts, span_of
from meshflock.sim.lockstep import Batch, Tick
from meshflock.sim.runner import Runner, new_agent
from meshflock.sim.storage import Storage


class Host:
    """Nodes that restart must be alone in their batch."""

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
        out = self._runner.step(phase, tick.positions, tick.heard, files)
        storage.keep(out.delivered, tick.alive)
        if self._downtimes:
            self._records += [record.data for record in out.records]
        out.wake = min(out.wake, storage.next_file_at, *(span.start for span in self._downtimes[:1]))
        return out

    def command(self, command: Command) -> None:
        """For the station's host. Raises InputError if the command is refused."""
        assert isinstance(self._runner.agent, Station)
        if self._is_down:
            raise InputError("the station is restarting. Ask again.")
        if command.kind == "hold" and self._briefing.on_route:
            raise InputError("a simulated swarm follows its route by the clock, and cannot hold. Land it instead.")
        self._runner.agent.command(command)

    def share(self, row: int, name: str, content: bytes) -> None:
        """Hand a hosted UAV a file in the next step. Raises InputError for a name that could not be stored."""
        require_safe_name(name)
        self._files.append(Parcel(row, name, len(content), [content]))

    def _start(self, phase: int) -> None:
        self._is_down = False
        agent = new_agent(self._scenario, self._batch, self.storage.blocks, phase, self._records)
        self._runner = Runner(agent, self._briefing, self._worker)
