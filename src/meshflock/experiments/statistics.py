"""Means and ratios over paired cases, with 95% confidence intervals. NaN marks a failure, which is left out."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtrit

_RESAMPLES = 2000
_Z = float(ndtri(0.975))


class Estimate(NamedTuple):
    """The bounds are NaN for fewer than two cases, and so is the value for none."""

    value: float
    low: float
    high: float
    cases: int
    """Those that went into the value."""


def mean(values: ArrayLike) -> Estimate:
    """With Student's interval."""
    return pooled_mean(np.reshape(values, (1, -1)))


def pooled_mean(values: ArrayLike) -> Estimate:
    """Of a table whose columns are independent, such as seeds, while the values in one column need not be."""
    return pooled_ratio(values, np.ones(np.shape(values)))


def pooled_ratio(numerators: ArrayLike, denominators: ArrayLike) -> Estimate:
    """Of the means of two such tables, where both have a value. Student's interval is on the linearised ratio."""
    tables = np.array([numerators, denominators], float)
    paired = ~np.isnan(tables).any(axis=0)
    above, below = tables.sum(axis=1, where=paired)
    cases, columns = int(paired.sum()), int(paired.any(axis=0).sum())
    value = float(above.sum() / below.sum()) if below.sum() else np.nan
    if columns < 2 or np.isnan(value):
        return Estimate(value, np.nan, np.nan, cases)
    error = np.sqrt(((above - value * below) ** 2).sum() * columns / (columns - 1)) / abs(below.sum())
    half = float(stdtrit(columns - 1, 0.975) * error)
    return Estimate(value, value - half, value + half, cases)


def share(hits: ArrayLike) -> Estimate:
    """Of the ones in such a table of ones and zeros. Wilson's interval counts each column once, so it errs wide."""
    table = np.atleast_2d(np.asarray(hits, float))
    value, _, _, cases = pooled_mean(table)
    if (columns := int((~np.isnan(table)).any(axis=0).sum())) < 2:
        return Estimate(value, np.nan, np.nan, cases)
    weight = _Z**2 / columns
    middle, half = value + weight / 2, np.sqrt(weight * value * (1 - value) + weight**2 / 4)
    low, high = np.clip(np.array([middle - half, middle + half]) / (1 + weight), (0, value), (value, 1)).tolist()
    return Estimate(value, low, high, cases)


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
