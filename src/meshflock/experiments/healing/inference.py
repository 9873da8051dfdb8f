"""How often the station infers the damage exactly, in whole missions with frames lost."""

from itertools import product
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np

from meshflock.core.draws import stream, uniforms
from meshflock.core.errors import InputError
from meshflock.core.graph import links
from meshflock.core.progress import Progress, silent
from meshflock.experiments.statistics import mean
from meshflock.experiments.study import Study, Table
from meshflock.healing.inference import closure
from meshflock.scenario.damage import Arena, Case, Damage, split_case
from meshflock.scenario.load import resolve
from meshflock.scenario.settings import Settings
from meshflock.sim.mission import run

_SHARES_LOST = 0.25, 0.5, 0.75
_SPEED_M_S = 20.0


class _Outcome(NamedTuple):
    exact: bool
    never_wrong: bool
    healed: bool
    closure_exact: bool
    verdict_s: float


def study_inference(
    missions: int = 1000, uavs: int = 50, loss: float = 0.3, seed: int = 0, progress: Progress = silent
) -> Study:
    """Missions take the kinds of damage and the shares lost by turns."""
    if not 0 <= loss < 1:
        raise InputError(f"the loss must be at least 0 and under 1, not {loss}.")
    kinds = list(product(_SHARES_LOST, get_args(Damage)))
    outcomes: dict[Damage, list[_Outcome]] = {}
    for number in range(missions):
        progress("Missions", number, missions)
        (share, damage), mission_seed = kinds[number % len(kinds)], stream(seed, f"inference {number}")
        case = split_case(Arena.usual(uavs), damage, round(share * uavs), mission_seed, "benchmark")
        outcomes.setdefault(damage, []).append(_fly(case, loss, mission_seed))
    columns = ["damage", "missions", "exact at the end", "never wrong", "healed", "closure alone exact", "verdict, s"]
    method = (
        f"{uavs} UAVs, of which 25, 50 or 75% are destroyed in the first 10 s; {loss:.0%} of all frames lost. Never "
        "wrong: no living UAV was held lost at any time. Closure alone: the paper's rule on one round of reports. "
        "Verdict: from the strike until the station knows every loss, with a 95% interval."
    )
    table = Table("Damage inference", columns, method=method)
    for damage, flown in outcomes.items():
        *counts, times_s = zip(*flown, strict=True)
        table.rows.append([damage, len(flown), *map(sum, counts), mean(times_s)])
    return Study("Damage inference under frame loss", [table])


def _fly(case: Case, loss: float, seed: int) -> _Outcome:
    positions, lost = case
    luck = uniforms(stream(seed, "strike and reports"), 1 + len(lost))
    at_s = round(10 * float(luck[0]), 2)
    settings = {
        "seed": seed,
        "swarm": {"formation": {"positions": dict(enumerate(positions.tolist()))}, "speed_m_s": _SPEED_M_S},
        "radio": {"loss": loss},
        "disseminate": {"method": "turns"},  # There is no file, and this is the quickest to derive.
        "damage": [{"at_s": at_s, "lost": np.flatnonzero(lost).tolist()}],
    }
    result = run(resolve(Settings.model_validate(settings), Path()))
    samples = result.recording.samples
    known_at = next((sample.t for sample in samples if sample.believed_lost[lost].all()), np.nan)
    exact = np.array_equal(samples[-1].believed_lost, lost)

    pairs = links(positions, 120.0)
    witness, victim = np.concatenate((pairs, pairs[:, ::-1])).T
    arrived = ~lost[witness] & lost[victim] & (luck[1:] >= loss)[witness]
    named, spoke = (np.bincount(rows[arrived], minlength=len(lost)) > 0 for rows in (victim, witness))
    closure_exact = np.array_equal(closure(pairs, named, spoke), lost)
    return _Outcome(
        exact, exact and not result.summary.heal.taken_back, result.summary.ok, closure_exact, known_at - at_s
    )
