"""Times broadcast workloads, and writes them out so that another simulator can be given the same frames."""

import json
import statistics
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from meshflock.core.arrays import Bools, Ints
from meshflock.core.atomic import write_whole
from meshflock.core.draws import stream
from meshflock.core.errors import BackendError
from meshflock.core.progress import Progress, silent
from meshflock.core.stopwatch import Stopwatch
from meshflock.experiments.study import Study, Table
from meshflock.experiments.timings.inputs import RANGE_M, scenario_file
from meshflock.experiments.timings.tap import Offered, Tapped
from meshflock.radio.air import Air
from meshflock.radio.channel import ChannelModel
from meshflock.radio.frames import OVERHEAD, Kind, each_frame, wrap
from meshflock.radio.traffic import Channel, Outcome, Transmission
from meshflock.scenario.damage import Arena
from meshflock.scenario.generate import scattered
from meshflock.scenario.load import load_scenario
from meshflock.scenario.scenario import Scenario
from meshflock.sim.mission import run
from meshflock.sim.world import World

FORMAT, WORKLOADS = 1, "workloads.json"
FRAMES_A_SECOND, FILE_BYTES = 5, 1000


class Workload(NamedTuple):
    name: str
    scenario: Scenario
    simulated_s: float
    frames: list[Offered]
    receptions: int
    simulate: Callable[[], object]

    def as_json(self) -> dict[str, Any]:
        radio = self.scenario.settings.radio
        return {
            "name": self.name,
            "positions": self.scenario.formation.positions.tolist(),
            **radio.model_dump(include={"range_m", "phase_s", "frames_per_phase", "frame_bytes"}),
            "simulated_s": self.simulated_s,
            "receptions": self.receptions,
            "frames": self.frames,
        }


def study_broadcast(
    sizes: Sequence[int], seconds: int, repeats: int, seed: int, export: Path | None, progress: Progress = silent
) -> Study:
    """`seconds` is the simulated time of the workloads that are not missions."""
    method = (
        f"Processor time, set-up included: the median of {repeats} runs after one that fills the caches. UAVs hover, "
        f"with a range of {RANGE_M} m. Turns: one UAV a phase sends a full frame. Random: each sends one in any phase, "
        f"{FRAMES_A_SECOND} times a second on average. All to all: a whole mission in which each UAV's file of "
        f"{FILE_BYTES:,} bytes reaches every other; only its mesh frames are counted."
    )
    columns = "workload", "UAVs", "simulated, s", "frames", "receptions", "time, s", "times real time"
    table, exported = Table("Broadcast", columns, method=method), []
    with tempfile.TemporaryDirectory() as folder:
        for done, uavs in enumerate(sizes):
            progress("Timing", done, len(sizes))
            for load in workloads(Path(folder), uavs, seconds, seed):
                took_s = statistics.median(_seconds(load.simulate) for _ in range(repeats))
                counts = len(load.frames), load.receptions
                table.rows.append([load.name, uavs, load.simulated_s, *counts, took_s, load.simulated_s / took_s])
                exported.append(load.as_json())
    if export:
        write_whole(export, json.dumps({"format": FORMAT, "workloads": exported}).encode())
    return Study("Broadcast workloads", [table])


def workloads(folder: Path, uavs: int, seconds: float, seed: int) -> Iterator[Workload]:
    arena, key = Arena.usual(uavs), stream(seed, f"benchmark/broadcast/{uavs}")
    positions = scattered(uavs, arena.side_m, (0.0, arena.height_m), RANGE_M, key).positions
    path = scenario_file(folder / f"broadcast-{uavs}.yaml", positions, range(uavs), FILE_BYTES, seed=seed)
    scenario = load_scenario(path)
    phase_s = scenario.settings.radio.phase_s
    phases = np.arange(round(seconds / phase_s))
    yield _open_loop("turns", scenario, phases[:, None] % uavs == np.arange(uavs))
    chances = np.random.default_rng(key).random((len(phases), uavs))
    yield _open_loop("random", scenario, chances < FRAMES_A_SECOND * phase_s)
    yield _all_to_all(scenario)


def _seconds(work: Callable[[], object]) -> float:
    with Stopwatch() as watch:
        work()
    return watch.seconds


def _open_loop(name: str, scenario: Scenario, sending: Bools) -> Workload:
    """`sending` is by phase and UAV."""
    radio = scenario.settings.radio
    frames = [Offered(phase, sender, radio.frame_bytes) for phase, sender in np.argwhere(sending).tolist()]
    senders = [np.flatnonzero(row).tolist() for row in sending]
    simulate = partial(_broadcast, scenario, World(scenario).air.channels[Channel.MESH], senders)
    return Workload(name, scenario, len(sending) * radio.phase_s, frames, int(simulate().sum()), simulate)


def _broadcast(scenario: Scenario, mesh: ChannelModel, senders_by_phase: list[list[int]]) -> Ints:
    """Frames are wrapped, carried and opened as in a mission. Returns how many each UAV decoded."""
    positions, body = scenario.formation.positions, bytes(scenario.settings.radio.frame_bytes - OVERHEAD)
    air, decoded = Air({Channel.MESH: mesh}, 0.0, 0), np.zeros(len(positions), np.int64)
    alive, cut = np.ones(len(positions), np.bool_), np.zeros((len(Channel), len(positions)), np.bool_)
    for phase, senders in enumerate(senders_by_phase):
        sent = [Transmission(Channel.MESH, sender, wrap(Kind.PACKET, sender, body)) for sender in senders]
        air.send(phase, sent, positions, alive, cut)
        for _, hearers in each_frame(air.arrivals(phase + 1), 0):
            decoded[hearers] += 1
    return decoded


def _all_to_all(scenario: Scenario) -> Workload:
    world = Tapped(scenario)
    summary = world.result.summary
    if not summary.ok:
        raise BackendError(f"the all-to-all mission missed its goal: {'; '.join(summary.reasons)}")
    receptions = int(world.air.outcomes[Channel.MESH, Outcome.DECODED])
    return Workload("all to all", scenario, summary.duration_s, world.tap.frames, receptions, partial(run, scenario))
