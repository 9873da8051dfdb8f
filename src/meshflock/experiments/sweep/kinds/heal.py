"""A case of the self-healing paper: one strike, 1 m a step, no margin and no separation."""

from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from meshflock.core.motion import whole_steps
from meshflock.experiments.healing.trials import (
    FEWEST_UAVS,
    drawn_incident,
    load_code,
    outcome_of,
    problem_of,
    require_method,
)
from meshflock.experiments.sweep.kinds.kind import (
    LESS,
    MORE,
    NEITHER,
    Kind,
    Measured,
    refuse_beside,
    require_named_library,
)
from meshflock.healing.api import MAX_BASELINE_STEPS, MAX_BASELINE_SURVIVORS, methods
from meshflock.healing.baselines.catalog import REACTIVE
from meshflock.healing.baselines.flight import Incident
from meshflock.healing.request import marked
from meshflock.scenario.damage import Arena, Damage, split_formation
from meshflock.scenario.fields import FilePath, Id, NonNegative, Number, Positive, Section, Whole
from meshflock.scenario.keys import SettingError, blame
from meshflock.scenario.readers import read_formation

_MISSED = {"failed": "the survivors did not connect", "repaired": "the safety checker had to mend the plan"}


class Heal(Section):
    method: str = "direct"
    weights: FilePath | None = None
    uavs: Annotated[Whole, Field(ge=FEWEST_UAVS, le=MAX_BASELINE_SURVIVORS)] = 200
    side_m: Positive | None = None
    height_m: NonNegative = 100.0
    formation: FilePath | None = None
    range_m: Positive = 120.0
    damage: Damage = "scattered"
    lost_percent: Annotated[Number, Field(gt=0, lt=100)] = 50.0
    lost: tuple[Id, ...] = ()


def _incident(case: Heal, seed: int, folder: Path) -> Incident:
    if case.formation is None:
        side_m = case.side_m or Arena.usual(case.uavs).side_m
        with blame("lost_percent"):
            arena = Arena(case.uavs, side_m, case.height_m, case.range_m)
            return drawn_incident(arena, case.damage, case.lost_percent, seed)
    with blame("formation"):
        formation = read_formation(folder / case.formation)
    positions, losses = formation.positions, round(len(formation) * case.lost_percent / 100)
    with blame("lost" if case.lost else "lost_percent"):
        if case.lost:
            lost = marked(formation, case.lost, "lost")
        else:
            lost = split_formation(positions, case.range_m, case.damage, losses, seed).lost
    return Incident(positions, lost, case.range_m, np.array([positions.min(axis=0), positions.max(axis=0)]))


def _check(case: Heal, seed: int, folder: Path) -> None:
    refuse_beside(case, "formation", "uavs", "side_m", "height_m")
    refuse_beside(case, "lost", "lost_percent", "damage")
    if case.lost and not case.formation:
        raise SettingError(("lost",), "ids need a `formation`. Give one, or use `lost_percent`.")
    with blame("method"):
        require_method(case.method, case.weights and folder / case.weights)
        require_named_library(case.method, case.weights)
    incident = _incident(case, seed, folder)
    if not 1 <= len(incident.starts) <= MAX_BASELINE_SURVIVORS or incident.step_limit > MAX_BASELINE_STEPS:
        raise SettingError(
            ("formation" if case.formation else "side_m",),
            f"a case has from 1 to {MAX_BASELINE_SURVIVORS:,} survivors, at most {MAX_BASELINE_STEPS:,} m apart. "
            "Sweep over a `scenario` for more.",
        )


def _measure(case: Heal, seed: int, folder: Path) -> Measured:
    incident = _incident(case, seed, folder)
    outcome = outcome_of(case.method, incident, case.weights and folder / case.weights)
    # The steps of a flight that failed are only the limit at which it was stopped.
    names = ["planning_s"] if outcome.verdict == "failed" else [name for name in KIND.metrics if name != "lower_bound"]
    bound = {"lower_bound": whole_steps(problem_of(incident).lower_bound_s)}
    return Measured({name: getattr(outcome, name) for name in names} | bound, _MISSED.get(outcome.verdict))


KIND = Kind(
    Heal,
    lambda _: [(name, "method") for name in methods()],
    _check,
    _measure,
    {
        "steps": LESS,
        "lower_bound": NEITHER,
        "planning_s": LESS,
        "longest_m": LESS,
        "total_m": LESS,
        "dispersion": MORE,
        "dispersion_kept": MORE,
        "rounds": LESS,
        "size_bytes": LESS,
    },
    ["steps", "dispersion_kept"],
    lambda: [load_code(method, None) for method in ("direct", *REACTIVE)],
)
