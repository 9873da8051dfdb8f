"""A case of the dissemination paper, as `meshflock disseminate` runs it."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from pydantic import Field

from meshflock.core import plugins
from meshflock.core.draws import mix, stream
from meshflock.dissemination.api import MOST_PACKETS, Start, disseminate
from meshflock.dissemination.payloads import Payload
from meshflock.experiments.sweep.kinds.kind import LESS, Kind, Measured, refuse_beside
from meshflock.radio.propagation import chosen_model
from meshflock.scenario.fields import Count, FilePath, Id, Number, Positive, Section, Whole
from meshflock.scenario.formation import Formation
from meshflock.scenario.generate import scattered
from meshflock.scenario.keys import blame
from meshflock.scenario.radio_defaults import FREE_SPACE
from meshflock.scenario.readers import read_formation
from meshflock.training.dissemination.cases import HEIGHT_M, RANGE_M


class Disseminate(Section):
    method: str | None = None
    weights: FilePath | None = None
    uavs: Count = 20
    density_per_km2: Positive = 40.0
    formation: FilePath | None = None
    range_m: Positive = RANGE_M
    packets: Annotated[Whole, Field(ge=1, le=MOST_PACKETS)] = 10
    holders: Annotated[tuple[Id, ...], Field(max_length=MOST_PACKETS)] = ()
    payload: Payload = "coded"
    start: Start = "known"
    radio_model: str = FREE_SPACE
    model_parameters: dict[str, Number] = Field(default={})


def _swarm(case: Disseminate, seed: int, folder: Path) -> tuple[Formation, Sequence[str]]:
    key, side_m = stream(seed, "sweep"), 1000 * math.sqrt(case.uavs / case.density_per_km2)
    with blame("formation" if case.formation else "uavs"):
        if case.formation:
            formation = read_formation(folder / case.formation)
        else:
            formation = scattered(case.uavs, side_m, (HEIGHT_M, HEIGHT_M), case.range_m, key)
    return formation, case.holders or [formation.ids[mix(key, k) % len(formation)] for k in range(case.packets)]


def _check(case: Disseminate, seed: int, folder: Path) -> None:
    refuse_beside(case, "formation", "uavs", "density_per_km2")
    refuse_beside(case, "holders", "packets")
    if case.method is not None:
        with blame("method"):
            plugins.require("policies", case.method)
    with blame("radio_model"):
        chosen_model(case.radio_model, case.model_parameters)
    formation, holders = _swarm(case, seed, folder)
    with blame("holders"):
        formation.rows(holders)


def _measure(case: Disseminate, seed: int, folder: Path) -> Measured:
    found = disseminate(
        *_swarm(case, seed, folder),
        case.range_m,
        payload=case.payload,
        start=case.start,
        method=case.method,
        weights=case.weights and folder / case.weights,
        radio_model=case.radio_model,
        model_parameters=case.model_parameters,
        seed=seed,
    )
    return Measured({"slots": found.slots, "frames": sum(map(len, found.phases))} if found.ok else {}, found.reason)


KIND = Kind(
    Disseminate,
    lambda _: [(name, "method") for name in plugins.names("policies")],
    _check,
    _measure,
    {"slots": LESS, "frames": LESS},
    ["slots", "frames"],
    lambda: _measure(Disseminate(uavs=5, packets=2), 0, Path()),
)
