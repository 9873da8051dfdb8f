"""Means and ratios over paired cases, with 95% confidence intervals. NaN marks a failure, which is left out."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

_RESAMPLES = 2000


class Estimate(NamedTuple):
    """The bounds are NaN for fewer than two cases, and so is the value for none."""

    value: float
    low: float
    high: float
    cases: int
    """Those that went into the value."""


def mean(values: ArrayLike) -> Estimate:
    """With Student's interval."""
    kept = np.asarray(values, float)
    kept = kept[~np.isnan(kept)]
    if len(kept) < 2:
        return Estimate(float(kept[0]) if len(kept) else np.nan, np.nan, np.nan, len(kept))
    value, half = float(kept.mean()), float(stdtrit(len(kept) - 1, 0.975) * kept.std(ddof=1) / np.sqrt(len(kept)))
    return Estimate(value, value - half, value + half, len(kept))


def ratio(numerators: ArrayLike, denominators: ArrayLike) -> Estimate:
    """Of the means over the cases that both finished, with a bootstrap interval that keeps the pairs."""
    pairs = np.array([numerators, denominators], float)
    pairs = pairs[:, ~np.isnan(pairs).any(axis=0)]
    cases = pairs.shape[1]
    with np.errstate(divide="ignore", invalid="ignore"):
        value = float(np.divide(*pairs.sum(axis=1)))
        if cases < 2:
            return Estimate(value, np.nan, np.nan, cases)
        draws = np.random.default_rng(0)
        ratios = [np.divide(*pairs[:, draws.integers(cases, size=cases)].sum(axis=1)) for _ in range(_RESAMPLES)]
        low, high = np.quantile(ratios, [0.025, 0.975], method="nearest")
    return Estimate(value, float(low), float(high), cases)


def win_rates(costs: ArrayLike) -> list[float]:
    """For each row, a method, the share of the columns in which it has the least cost. A tie is a win for each."""
    table = np.asarray(costs, float)
    return [float(share) for share in (table == np.fmin.reduce(table, axis=0)).mean(axis=1)]
