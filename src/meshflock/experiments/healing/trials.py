"""Runs the healing methods on the same split swarms, in the papers' setting: 1 m a step, no margin, no separation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Literal, NamedTuple, cast, get_args

import numpy as np

from meshflock.core import plugins
from meshflock.core.arrays import Floats
from meshflock.core.errors import InputError, require_among
from meshflock.core.extras import require_training
from meshflock.core.motion import whole_steps
from meshflock.core.progress import Progress
from meshflock.core.stopwatch import Stopwatch
from meshflock.healing import metrics
from meshflock.healing.api import MAX_BASELINE_SURVIVORS, methods
from meshflock.healing.baselines.catalog import REACTIVE, prepared
from meshflock.healing.baselines.flight import Flight, Incident, fly, straight_to
from meshflock.healing.planners import planner_named
from meshflock.healing.planning import checked_plan, plan_healing
from meshflock.healing.problem import LearnedPlanner, Problem
from meshflock.safety.checker import Rules
from meshflock.scenario.damage import Arena, Damage, Purpose, split_case
from meshflock.scenario.healers import BASELINES

TRAINED = tuple(name for name in BASELINES if name not in REACTIVE)
FEWEST_UAVS = 10

Verdict = Literal["connected", "failed", "repaired"]


@dataclass(frozen=True)
class Design:
    """Which cases to run. Case k of each size and damage loses the k-th of `percents`, taken in turn."""

    sizes: Sequence[int]
    methods: Sequence[str]
    damages: Sequence[Damage]
    percents: Sequence[float]
    cases: int
    slow_cases: int
    seed: int

    @classmethod
    def checked(
        cls,
        sizes: Sequence[float],
        names: Sequence[str] | None,
        damages: Sequence[str],
        percents: Sequence[float],
        cases: int,
        slow_cases: int,
        seed: int,
    ) -> "Design":
        """From a user's choices, with every method if none is named."""
        names = list(dict.fromkeys(names or _working_methods()))
        for name in names:
            require_method(name)
        for damage in damages:
            require_among("healing damage", damage, get_args(Damage))
        if not all(FEWEST_UAVS <= size <= MAX_BASELINE_SURVIVORS and size == int(size) for size in sizes):
            raise InputError(
                f"a size is out of bounds. Give whole numbers from {FEWEST_UAVS} to {MAX_BASELINE_SURVIVORS}."
            )
        if not all(0 < percent < 100 for percent in percents):
            raise InputError("a share of losses is out of bounds. Give percentages above 0 and below 100.")
        kinds = cast(list[Damage], list(dict.fromkeys(damages)))
        return cls(list(dict.fromkeys(map(int, sizes))), names, kinds, percents, cases, slow_cases, seed)

    def incident(self, size: int, damage: Damage, case: int) -> Incident:
        percent = self.percents[case % len(self.percents)]
        return drawn_incident(Arena.usual(size), damage, percent, (self.seed << 32) + case)


def _working_methods() -> list[str]:
    added = plugins.added("healing_planners", planner_named)
    return [name for name in methods() if name in added or not plugins.is_added("healing_planners", name)]


def require_method(name: str, weights: Path | None = None) -> None:
    """Raise InputError unless this planner or baseline can run here."""
    require_among("healing method", name, methods())
    if weights and name in BASELINES:
        raise InputError(f"the baseline {name!r} takes no weights. Give them to a learned planner alone.")
    if name in TRAINED:
        require_training(f"unless the methods leave it out, the baseline {name!r}", "torch_geometric")
    elif name not in BASELINES and isinstance(planner := planner_named(name, weights), LearnedPlanner):
        planner.require_adaptation()


def drawn_incident(arena: Arena, damage: Damage, percent: float, seed: int, purpose: Purpose = "benchmark") -> Incident:
    positions, lost = split_case(arena, damage, round(arena.uavs * percent / 100), seed, purpose)
    box = np.array([[0.0, 0.0, 0.0], [arena.side_m, arena.side_m, arena.height_m]])
    return Incident(positions, lost, arena.range_m, box)


class Outcome(NamedTuple):
    """One method on one case, measured at the first step at which the survivors connect."""

    verdict: Verdict
    steps: int
    planning_s: float
    longest_m: float
    total_m: float
    dispersion: float
    dispersion_kept: float
    rounds: int
    size_bytes: int
    clusters: list[int]


@dataclass
class Trials:
    """One size and damage. A slow method has outcomes for the first cases only."""

    size: int
    damage: Damage
    losses: list[int] = field(default_factory=list)
    bounds: list[int] = field(default_factory=list)
    outcomes: dict[str, list[Outcome]] = field(default_factory=dict)

    def values(self, method: str, measure: str) -> Floats:
        """For each case; NaN where the method did not run, or did not connect by its own plan."""
        values = np.full(len(self.bounds), np.nan)
        for case, outcome in enumerate(self.outcomes[method]):
            if outcome.verdict == "connected":
                values[case] = getattr(outcome, measure)
        return values


def run(design: Design, size: int, damage: Damage, progress: Progress) -> Trials:
    trials = Trials(size, damage)
    incidents = [design.incident(size, damage, case) for case in range(design.cases)]
    trials.losses = [int(incident.lost.sum()) for incident in incidents]
    trials.bounds = [whole_steps(problem_of(incident).lower_bound_s) for incident in incidents]
    for method in design.methods:
        chosen = incidents[: design.slow_cases] if method in TRAINED else incidents
        outcomes = trials.outcomes[method] = []
        for incident in chosen:
            outcomes.append(outcome_of(method, incident))
            progress(f"{size} UAVs, {damage}, {method}", len(outcomes), len(chosen))
    return trials


def problem_of(incident: Incident) -> Problem:
    rules = Rules(0.0, float(incident.box[0, 2]), math.inf)
    return Problem(incident.positions, incident.lost, np.zeros_like(incident.lost), incident.range_m, 0.0, rules)


def outcome_of(method: str, incident: Incident, library: Path | None = None) -> Outcome:
    """`library` is the file or folder of a learned planner's weights, in place of its own."""
    load_code(method, library)
    return _outcome(method, incident, library)


@cache
def load_code(method: str, library: Path | None) -> None:
    """Heal a small swarm first, since loading code is not planning. A user's plain planner is not troubled."""
    if method in TRAINED:
        return
    if method not in REACTIVE and not isinstance(planner_named(method, library), LearnedPlanner):
        method, library = "direct", None
    _outcome(method, drawn_incident(Arena.usual(50), "scattered", 50, 0, "tuning"), library)


def _outcome(method: str, incident: Incident, library: Path | None) -> Outcome:
    if method in BASELINES:
        flight, survivors = fly(incident, prepared(method, incident)), len(incident.starts)
        sent = (
            metrics.steering_traffic(survivors, flight.steps)
            if method in REACTIVE
            else metrics.target_traffic(survivors)
        )
        return _measured(incident, flight, "connected" if flight.connected else "failed", flight.planning_s, sent)
    problem, planner, weights = problem_of(incident), planner_named(method, library), b""
    with Stopwatch() as planning:
        if isinstance(planner, LearnedPlanner):
            weights = planner.adapt(problem)
            plan = checked_plan(problem, planner.infer(problem, weights), method)
        else:
            plan = plan_healing(problem, method, library)
    flight = fly(incident, partial(straight_to, plan.targets[~incident.lost], incident.step_m))
    verdict: Verdict = "repaired" if plan.repaired else "connected" if plan.connected and flight.connected else "failed"
    sent = metrics.order_traffic(incident.positions, incident.lost, incident.range_m, weights)
    return _measured(incident, flight, verdict, planning.seconds, sent)


def _measured(
    incident: Incident, flight: Flight, verdict: Verdict, planning_s: float, sent: metrics.Traffic
) -> Outcome:
    before, after = (metrics.dispersion(at, incident.box, incident.range_m) for at in (incident.starts, flight.places))
    longest, total = float(flight.flown_m.max()), float(flight.flown_m.sum())
    return Outcome(
        verdict,
        flight.steps,
        planning_s,
        longest,
        total,
        after,
        after / before if before else 1.0,
        *sent,
        flight.clusters,
    )
