"""Runs a rehearsal: starts the programs, makes the scenario's events happen to them, and watches their logs."""

import contextlib
import dataclasses
import shutil
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from meshflock.agents.agent import Event, Outputs
from meshflock.agents.briefing import Briefing
from meshflock.core.arrays import Floats, Ints
from meshflock.core.atomic import replacing
from meshflock.core.errors import BackendError, InputError
from meshflock.core.pieces import pieces_of
from meshflock.deploy.programs.bundling import machines, write_bundles
from meshflock.deploy.programs.control import ask
from meshflock.deploy.programs.logbook import Reader, log_path
from meshflock.deploy.programs.manifest import INBOX, OUTBOX
from meshflock.deploy.programs.record import milestone_of
from meshflock.deploy.rehearsal.nursery import Nursery, nursery
from meshflock.deploy.rehearsal.radio import Radio
from meshflock.results.received import received_path
from meshflock.sim.faults import nodes_of, restarts, span_of
from meshflock.sim.lockstep import Batch, Flyable, Tick
from meshflock.sim.warm_up import warm_up

_LOOKS_EVERY_S = 0.1
_START_WITHIN_S, _ANSWERS_WITHIN_S = 300.0, 2.0


class _Operator(threading.Thread):
    """Starts the flight once the preflight check passes, and lets a vehicle whose program has restarted fly on."""

    def __init__(self, station: Path) -> None:
        super().__init__(daemon=True)
        self._station, self.done = station, threading.Event()
        self.epoch: float | None = None
        self.refusal = "the station did not answer."

    def run(self) -> None:
        while not self.done.wait(0.25):
            try:
                status = ask(self._station)
                self.epoch = status["epoch"]
                if status["stage"] == "preflight":
                    ask(self._station, "start")
                elif any(vehicle["awaits_resume"] for vehicle in status["machines"]):
                    ask(self._station, "resume")
                    self.done.wait(_ANSWERS_WITHIN_S)
            except (InputError, BackendError) as error:
                self.refusal = str(error)


class _Director:
    """It is also the plant of vehicles that have autopilots, whose positions it knows from their logs."""

    mesh = None

    def __init__(self, world: Flyable, bundles: Sequence[Path], programs: Nursery, radio: Radio, epoch: float) -> None:
        self._world, self._bundles, self._programs, self._radio, self._epoch = world, bundles, programs, radio, epoch
        self._briefing = briefing = Briefing.of(scenario := world.scenario)
        self._readers = [Reader(log_path(bundle, epoch)) for bundle in bundles]
        self.positions, self._targets = world.craft.starts, world.craft.starts.copy()
        self._holdings = np.zeros((briefing.uavs, 2), np.int64)
        self._files = sorted(scenario.files, key=lambda file: -file.at_s)
        self._downtimes = [(nodes_of(each, briefing), span_of(each, briefing)) for each in restarts(scenario)]
        self._destroyed, self._down = set[int](), set[int]()

    def exchange(self, ticks: Mapping[Batch, Tick]) -> dict[Batch, Outputs]:
        phase = next(iter(ticks.values())).phase
        t = phase * self._briefing.radio.phase_s
        self.advance(t)
        for (_, nodes), tick in ticks.items():
            self._destroyed.update((nodes.start + np.flatnonzero(~tick.alive)).tolist())
        down = self._destroyed.union(*(nodes for nodes, span in self._downtimes if phase in span))
        for node in down ^ self._down:
            self._programs.tell("kill" if node in down else "start", node)
        self._down = down
        while self._files and self._files[-1].at_s <= t + 1e-9:
            file = self._files.pop()
            with replacing(self._bundles[file.row] / OUTBOX / file.name) as copy:
                copy.writelines(pieces_of(file.path))
        changes = (end for _, span in self._downtimes for end in (span.start, span.stop) if end > phase)
        wake, events = min([phase + self._briefing.phases(_LOOKS_EVERY_S), *changes]), list(self._read_logs())
        answers = {batch: Outputs(wake) for batch in ticks}
        for (role, nodes), out in answers.items():
            out.events = [event for event in events if event.node in nodes]
            out.setpoints = self._targets[nodes.start : nodes.stop] if role in ("uav", "relay") else None
            out.holdings = self._holdings[nodes.start : nodes.stop] if role == "uav" else None
        return answers

    def advance(self, t: float) -> float:
        self._radio.serve(0.0)
        while (left_s := self._epoch + t - time.time()) > 0:
            self._radio.serve(left_s)
        self._programs.require_alive()
        return 0.0

    def command(self, rows: Ints, setpoints: Floats) -> None:
        """The programs command the autopilots, and so with `land` and `destroy`."""

    def land(self, rows: Ints) -> None: ...

    def destroy(self, rows: Ints) -> None: ...

    def mishaps(self) -> list[tuple[int, str]]:
        return []

    def _read_logs(self) -> Iterator[Event]:
        self.positions = self.positions.copy()
        states = {"target": self._targets, "place": self.positions, "holdings": self._holdings}
        for node, reader in enumerate(self._readers):
            # The station's log also holds what the others told it.
            for entry in (entry for entry in reader.news() if entry.event.node == node):
                if milestone := milestone_of(entry, self._epoch):
                    self._world.recording.milestones.append(milestone)
                elif entry.event.kind not in states:
                    yield entry.event
                elif node < len(states[entry.event.kind]):
                    states[entry.event.kind][node] = entry.event.detail["is"]


def rehearse(world: Flyable, px4: Path | None) -> None:
    scenario, nodes = world.scenario, len(machines(world.scenario))
    warm_up(scenario)  # The radio must not stop to compile.
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="meshflock-udp-")))
        radio = stack.enter_context(contextlib.closing(Radio(world, nodes)))
        if px4:
            from meshflock.deploy.px4.simulated import simulated_vehicles

            settings = stack.enter_context(simulated_vehicles(scenario, world.craft, px4))
            scenario = dataclasses.replace(scenario, settings=settings)
        bundles = write_bundles(scenario, folder, autopilot=bool(px4), radio_port=radio.port)
        stack.callback(_keep_received, world, bundles)
        programs, operator = stack.enter_context(nursery(bundles)), _Operator(bundles[Briefing.of(scenario).station])
        for node in range(nodes):
            programs.tell("start", node)
        operator.start()
        stack.callback(operator.done.set)
        epoch = _await_epoch(operator, programs, radio)
        director, radio.in_flight = _Director(world, bundles, programs, radio, epoch), True
        world.fly(world.batches(), director.exchange, director if px4 else None)


def _await_epoch(operator: _Operator, programs: Nursery, radio: Radio) -> float:
    deadline = time.monotonic() + _START_WITHIN_S
    while operator.epoch is None or time.time() < operator.epoch:
        radio.serve(0.01)
        programs.require_alive()
        if time.monotonic() > deadline:
            raise BackendError(f"the flight did not start within {_START_WITHIN_S:g} s: {operator.refusal}")
    return operator.epoch


def _keep_received(world: Flyable, bundles: Sequence[Path]) -> None:
    for name, bundle in zip(world.scenario.formation.ids, bundles, strict=False):
        for file in (bundle / INBOX).iterdir() if world.received else ():
            assert world.received
            kept = received_path(world.received, name, file.name)
            kept.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(file, kept)
