"""A whole mission on the `sim` back end, as `meshflock run` flies it."""

import math
from pathlib import Path

from meshflock.core import plugins
from meshflock.experiments.sweep.kinds.kind import LESS, MORE, NEITHER, Kind, Measured, require_named_library
from meshflock.experiments.sweep.settings import Written
from meshflock.scenario.forms import Scattered
from meshflock.scenario.keys import blame
from meshflock.scenario.load import resolve
from meshflock.scenario.scenario import Scenario
from meshflock.scenario.settings import Settings, Swarm
from meshflock.sim import mission
from meshflock.sim.warm_up import warm_up

# By the section that brings a stage into a mission: its plug-ins, and the key that chooses one.
_STAGES: dict[str, tuple[plugins.Group, str]] = {
    "disseminate": ("policies", "disseminate.method"),
    "damage": ("healing_planners", "heal.method"),
    "relay": ("relay_planners", "relay.planner"),
}


def _methods(written: Written) -> list[tuple[str, str]]:
    stages = [stage for section, stage in _STAGES.items() if written.get(section)]
    return [(name, key) for group, key in stages for name in plugins.names(group)]


def _scenario(settings: Settings, seed: int, folder: Path) -> Scenario:
    return resolve(settings.model_copy(update={"seed": seed}), folder)


def _check(settings: Settings, seed: int, folder: Path) -> None:
    with blame("heal", "method"):
        require_named_library(settings.heal.method, settings.heal.weights)
    _scenario(settings, seed, folder)


def measure(settings: Settings, seed: int, folder: Path, out: Path | None = None) -> Measured:
    """With `out`, the mission's own result files are written there."""
    summary = mission.run(_scenario(settings, seed, folder), out=out).summary
    heal, spread, learning = summary.heal, summary.disseminate, summary.relay
    metrics = {
        "duration_s": summary.duration_s,
        "frames": sum(channel.frames_sent for channel in summary.radio.values()),
        "size_bytes": sum(channel.bytes_sent for channel in summary.radio.values()),
        "closest_approach_m": heal.closest_approach_m,
    }
    if spread:
        metrics |= {"delivered_s": spread.finished_s, "lost_files": len(spread.lost_files)}
    if heal.destroyed or heal.flights:
        metrics |= {
            "split_s": heal.split_s,
            "flights": len(heal.flights),
            "repaired_flights": sum(flight.repaired for flight in heal.flights),
            "longest_m": max((flight.longest_flight_m for flight in heal.flights), default=0.0),
            "total_m": math.fsum(flight.total_flight_m for flight in heal.flights),
        }
    if learning:
        metrics |= {"accuracy": learning.accuracy, "worst_device_accuracy": learning.worst_device_accuracy}
    return Measured(metrics, "; ".join(summary.reasons) or None)


KIND = Kind(
    Settings,
    _methods,
    _check,
    measure,
    {
        "duration_s": LESS,
        "delivered_s": LESS,
        "lost_files": LESS,
        "split_s": LESS,
        "flights": NEITHER,
        "repaired_flights": LESS,
        "longest_m": LESS,
        "total_m": LESS,
        "closest_approach_m": MORE,
        "accuracy": MORE,
        "worst_device_accuracy": MORE,
        "frames": LESS,
        "size_bytes": LESS,
    },
    ["delivered_s", "split_s", "worst_device_accuracy", "frames"],
    lambda: warm_up(_scenario(Settings(swarm=Swarm(formation=Scattered(count=1))), 0, Path())),
)
