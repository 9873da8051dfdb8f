"""A case of the relay paper, as `meshflock relay` runs it."""

from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from meshflock.core import plugins
from meshflock.core.motion import lengths
from meshflock.experiments.relay.layouts import Layout, like_the_paper, villages
from meshflock.experiments.sweep.kinds.kind import LESS, MORE, Kind, Measured, refuse_beside
from meshflock.relay.api import MOST_STALENESS, relay, require_layout
from meshflock.relay.trial import Scheme
from meshflock.scenario import relay_defaults as defaults
from meshflock.scenario.fields import FilePath, Number, Positive, Section, Wall, Whole
from meshflock.scenario.keys import blame
from meshflock.scenario.readers import read_formation


class Relay(Section):
    planner: str = defaults.PLANNER
    learner: Scheme | None = None
    layout: Literal["paper", "villages"] = "paper"
    devices: FilePath | None = None
    walls: tuple[Wall, ...] = ()
    rounds: Annotated[Whole, Field(ge=1, le=defaults.MOST_ROUNDS)] = defaults.ROUNDS
    speed_m_per_round: Positive = defaults.SPEED
    altitude_m: Positive = defaults.ALTITUDE_M
    relays: Annotated[Whole, Field(ge=0, le=defaults.MOST_RELAYS)] = 1
    task: FilePath | None = None
    data: FilePath | None = None
    split: defaults.Split = "iid"
    stragglers: Annotated[Number, Field(ge=0, le=1)] = 0.0
    staleness: Annotated[Whole, Field(ge=0, le=MOST_STALENESS)] = 0


def _layout(case: Relay, seed: int, folder: Path) -> Layout:
    if case.devices:
        return Layout(read_formation(folder / case.devices), case.walls)
    drawn = like_the_paper(seed) if case.layout == "paper" else villages(seed)
    return drawn._replace(walls=(*drawn.walls, *case.walls))


def _check(case: Relay, seed: int, folder: Path) -> None:
    refuse_beside(case, "devices", "layout")
    refuse_beside(case, "task", "data", "split")
    with blame("planner"):
        plugins.require("relay_planners", case.planner)
    with blame("devices"):
        require_layout(*_layout(case, seed, folder))


def _measure(case: Relay, seed: int, folder: Path) -> Measured:
    devices, walls = _layout(case, seed, folder)
    options = {key: folder / value if isinstance(value, Path) else value for key, value in case}
    del options["layout"], options["devices"], options["walls"]
    found = relay(devices, walls=walls, seed=seed, **options)  # type: ignore[arg-type]
    metrics = {
        "accuracy": found.accuracy,
        "worst_device_accuracy": found.worst_device_accuracy,
        "consensus_error": found.consensus_error,
        "groups": len(found.groups),
        "flown_m": float(lengths(np.diff(found.tracks, axis=1)).sum()),
    }
    return Measured(metrics, "no relay at this height can reach some devices" if found.unreachable else None)


KIND = Kind(
    Relay,
    lambda _: [(name, "planner") for name in plugins.names("relay_planners")],
    _check,
    _measure,
    {"accuracy": MORE, "worst_device_accuracy": MORE, "consensus_error": LESS, "groups": LESS, "flown_m": LESS},
    ["worst_device_accuracy", "accuracy"],
    lambda: _measure(Relay(rounds=2), 0, Path()),
)
