"""The healing benchmark: every method on paired cases, our targets, and the AdDiff-GT paper's figures."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from meshflock.core.arrays import Floats
from meshflock.core.progress import Progress, silent
from meshflock.experiments.healing.plots import figure_of
from meshflock.experiments.healing.trials import Design, Trials, run
from meshflock.experiments.statistics import Estimate, mean, ratio, win_rates
from meshflock.experiments.study import Cell, Study, Table

# By size and method: steps, dispersion, planning seconds, and the share of cases that failed.
_PAPER: dict[int, dict[str, tuple[float | None, ...]]] = {
    200: {
        "addiff-gt": (150.72, 0.9540, None, 0.0),
        "addiff-gt-scratch": (None, 0.9548, None, None),
        "sidr": (823.41, None, None, 2386 / 3000),
    },
    400: {
        "addiff-gt": (715.73, 0.9881, 11.19, 0.0),
        "addiff-gt-scratch": (681.44, 0.9900, 17.68, 0.0),
        "cen": (None, 0.3493, None, None),
        "sidr": (None, None, None, 1.0),
        "gcn-2017": (1152.51, None, None, None),
        "cr-mgc": (1203.48, None, None, None),
        "gdr-ts": (1046.31, None, None, None),
    },
}


def study(design: Design, progress: Progress = silent) -> Study:
    found = [run(design, size, damage, progress) for size in design.sizes for damage in design.damages]
    tables = [table for trials in found for table in (_recovery(trials), _costs(trials))]
    tables += [_beside_paper(found), _targets(design, found, progress)]
    return Study("Healing a split swarm", [table for table in tables if table.rows], [*map(figure_of, found)])


def _wins(trials: Trials, method: str, measure: str, sign: int) -> float:
    costs = [sign * trials.values(each, measure)[: len(trials.outcomes[method])] for each in trials.outcomes]
    return win_rates(costs)[list(trials.outcomes).index(method)]


def _recovery(trials: Trials) -> Table:
    table = Table(
        f"{trials.size} UAVs, {trials.damage} damage: recovery",
        ["method", "cases", "failed", "repaired", "steps", "times the bound", "quickest in", "planning s"],
        [["lower bound", len(trials.bounds), None, None, mean(trials.bounds), None, None, None]],
        "Means with 95% intervals, over the cases that a method connected by its own plan. A method with fewer cases "
        "ran the first ones, so compare it by its ratio to the bound. It is quickest in a case if no method that ran "
        "that case took fewer steps. Planning time covers all of a method's cases.",
    )
    for method, outcomes in trials.outcomes.items():
        verdicts, steps = [outcome.verdict for outcome in outcomes], trials.values(method, "steps")
        counts = len(outcomes), verdicts.count("failed"), verdicts.count("repaired")
        speed = mean(steps), ratio(steps, trials.bounds), _wins(trials, method, "steps", 1)
        table.rows.append([method, *counts, *speed, mean([outcome.planning_s for outcome in outcomes])])
    return table


def _costs(trials: Trials) -> Table:
    measures = {
        "longest flight m": "longest_m",
        "total flight m": "total_m",
        "dispersion": "dispersion",
        "dispersion kept": "dispersion_kept",
    }
    table = Table(
        f"{trials.size} UAVs, {trials.damage} damage: flight, coverage and traffic",
        ["method", *measures, "most dispersed in", "rounds", "bytes"],
        method="Dispersion is the normalised entropy of the survivors over level cells about one range wide; the "
        "share kept is against the survivors before they move. Bytes are payload, with a broadcast counted once.",
    )
    for method in trials.outcomes:
        means = [mean(trials.values(method, measure)) for measure in measures.values()]
        sent = [mean(trials.values(method, measure)).value for measure in ("rounds", "size_bytes")]
        table.rows.append([method, *means, _wins(trials, method, "dispersion", -1), *sent])
    return table


def _pooled(found: Sequence[Trials], method: str, measure: str) -> Floats:
    return np.concatenate([trials.values(method, measure) for trials in found])


def _share_connected(found: Sequence[Trials], method: str) -> Estimate:
    verdicts = [outcome.verdict for trials in found for outcome in trials.outcomes[method]]
    return Estimate(verdicts.count("connected") / len(verdicts), np.nan, np.nan, len(verdicts))


def _beside_paper(found: Sequence[Trials]) -> Table:
    measures = "steps", "dispersion", "planning s", "share failed"
    table = Table(
        "Beside the AdDiff-GT paper, under scattered damage",
        ["method", "UAVs", *(f"{prefix}{measure}" for measure in measures for prefix in ("", "paper's "))],
        method="The paper does not give its boxes, its mix of damage or its grid, so compare rankings and not values. "
        "Its means include failed cases, and its SIDR appears to be the one with the wrong centroid.",
    )
    for trials in found:
        for method, theirs in _PAPER.get(trials.size, {}).items():
            if trials.damage == "scattered" and method in trials.outcomes:
                ours: list[Cell] = [mean(trials.values(method, each)) for each in ("steps", "dispersion", "planning_s")]
                ours.append(1 - _share_connected([trials], method).value)
                table.rows.append(
                    [method, trials.size, *(cell for pair in zip(ours, theirs, strict=True) for cell in pair)]
                )
    return table


def _targets(design: Design, found: Sequence[Trials], progress: Progress) -> Table:
    table = Table(
        "Targets",
        ["measure", "measured", "cases", "target", "met"],
        method="Ratios are of means over the cases that both methods connected, with every kind of damage that was "
        "run unless one is named.",
    )
    goals = [goal for size in design.sizes for goal in _goals([trials for trials in found if trials.size == size])]
    if "direct" in design.methods and 1000 in design.sizes:
        large = [trials for trials in found if trials.size == 1000]
        small = [run(replace(design, methods=["direct"]), 100, damage, progress) for damage in design.damages]
        growth = ratio(_pooled(large, "direct", "planning_s"), _pooled(small, "direct", "planning_s"))
        goals.append(("planning time of direct, 1000 UAVs over 100", growth, "at most", 25))
    for name, measured, side, limit in goals:
        met = measured.value <= limit if side == "at most" else measured.value >= limit
        table.rows.append([name, measured, measured.cases, f"{side} {limit:g}", "yes" if met else "no"])
    return table


def _goals(found: Sequence[Trials]) -> Iterator[tuple[str, Estimate, str, float]]:
    """The targets that one size's trials bear on."""
    size, ran = found[0].size, found[0].outcomes
    for trials in found:
        if (size, trials.damage) == (200, "scattered") and "direct" in ran:
            excess = ratio(trials.values("direct", "steps"), trials.bounds)
            yield "200 UAVs: steps of direct over the bound, scattered damage", excess, "at most", 1.05
    for slower, ours, measure, least in (
        ("sidr", "direct", "steps", 2.8),
        ("cr-mgc", "direct", "planning_s", 100),
        ("sidr", "addiff-gt", "steps", 2),
        ("cr-mgc", "addiff-gt", "steps", 1),
        ("gdr-ts", "addiff-gt", "steps", 1),
    ):
        if slower in ran and ours in ran:
            name = f"{size} UAVs: {'steps' if measure == 'steps' else 'planning time'} of {slower} over {ours}"
            yield name, ratio(_pooled(found, slower, measure), _pooled(found, ours, measure)), "at least", least
    for ours, connected, kept in ("direct", 1.0, 0.97), ("addiff-gt", 0.99, 0.95):
        if ours in ran:
            yield (
                f"{size} UAVs: share that {ours} connects itself",
                _share_connected(found, ours),
                "at least",
                connected,
            )
            yield (
                f"{size} UAVs: dispersion that {ours} keeps",
                mean(_pooled(found, ours, "dispersion_kept")),
                "at least",
                kept,
            )
