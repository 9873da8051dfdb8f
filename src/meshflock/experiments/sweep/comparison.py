"""The statistics of a sweep: each method beside the reference, at each point and over several."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from meshflock.core.arrays import Floats
from meshflock.experiments.statistics import Estimate, pooled_mean, pooled_ratio, share, win_rates
from meshflock.experiments.sweep.journal import Record
from meshflock.experiments.sweep.kinds.kind import kind_named
from meshflock.experiments.sweep.sweep import Case, Sweep, Value, Variant

Where = tuple[Value, ...]
"""A value of each varied key, with None for one whose values are pooled."""


class Comparison(NamedTuple):
    """One metric of one method. All from `difference` on is beside the reference, seed for seed."""

    group: str
    where: Where
    metric: str
    method: str
    cases: int
    missed: int
    failed: int
    mean: Estimate
    """Over the cases that met their goal."""
    best_share: float | None = None
    """Of the cases, those in which no method did better."""
    difference: Estimate | None = None
    ratio: Estimate | None = None
    wins: int | None = None
    ties: int | None = None
    losses: int | None = None
    win_rate: Estimate | None = None


def reported_metrics(sweep: Sweep, records: Mapping[str, Record]) -> Sequence[str]:
    """Those asked for, or else the usual ones that some case has."""
    headline = kind_named(sweep.kind).headline
    found = [name for name in headline if any(name in record.metrics for record in records.values())]
    return sweep.metrics or found or headline[:1]


def compare(sweep: Sweep, records: Mapping[str, Record]) -> list[Comparison]:
    """For each group: all points pooled; then pooled over the first varied key alone; then each point."""
    found: list[Comparison] = []
    for group in dict.fromkeys(variant.group for variant in sweep.variants):
        results = _Results(sweep, [variant for variant in sweep.variants if variant.group == group], records)
        for metric in reported_metrics(sweep, records):
            found += results.compared(metric)
    return found


class _Results:
    """One group's records. Arrays are by method, point and seed."""

    def __init__(self, sweep: Sweep, variants: Sequence[Variant], records: Mapping[str, Record]) -> None:
        self._sweep, self._group, methods = sweep, variants[0].group, len(sweep.methods)
        self._records = [records[Case(variant, seed).id] for variant in variants for seed in variant.seeds]
        points = [variant.point for variant in variants[::methods]]
        self._shape = len(points), methods, -1
        self._missed = self._array([record.status == "missed" for record in self._records]) > 0
        self._failed = self._array([record.failed for record in self._records]) > 0
        self._slices: dict[Where, list[int]] = {}
        for pooled in sorted({len(sweep.varied), min(len(sweep.varied), 1), 0}, reverse=True):
            for row, point in enumerate(points):
                self._slices.setdefault((None,) * pooled + point[pooled:], []).append(row)

    def _array(self, values: Sequence[float]) -> Floats:
        return np.array(values, float).reshape(self._shape).swapaxes(0, 1)

    def compared(self, metric: str) -> Iterator[Comparison]:
        sweep = self._sweep
        values = self._array([record.metrics.get(metric, np.nan) for record in self._records])
        values[self._missed] = np.nan
        sign, reference = kind_named(sweep.kind).metrics[metric], sweep.methods.index(sweep.reference)
        costs = np.where(self._missed, np.inf, sign * values)
        for where, rows in self._slices.items():
            ours, theirs = values[:, rows], values[reference, rows]
            best = win_rates(sign * ours.reshape(len(ours), -1))
            for index, method in enumerate(sweep.methods):
                counts = theirs.size, int(self._missed[index, rows].sum()), int(self._failed[index, rows].sum())
                found = Comparison(self._group, where, metric, method, *counts, pooled_mean(ours[index]))
                if sign and len(ours) > 1:
                    found = found._replace(best_share=best[index])
                if index != reference:
                    difference = pooled_mean(ours[index] - theirs)
                    found = found._replace(difference=difference, ratio=pooled_ratio(ours[index], theirs))
                    found = _with_wins(found, costs[index, rows], costs[reference, rows]) if sign else found
                yield found


def _with_wins(found: Comparison, ours: Floats, theirs: Floats) -> Comparison:
    """A missed goal costs infinity. A pair in which a case failed has no winner, and is left out."""
    wins, ties, losses = (int(each.sum()) for each in (ours < theirs, ours == theirs, ours > theirs))
    win_rate = share(np.where(np.isnan(ours) | np.isnan(theirs), np.nan, ours < theirs))
    return found._replace(wins=wins, ties=ties, losses=losses, win_rate=win_rate)
