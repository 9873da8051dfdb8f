"""A sweep's tidy tables: a row for each case, and a row for each comparison."""

import csv
import io
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import parquet

from meshflock.core.atomic import replacing
from meshflock.experiments.sweep.comparison import Comparison
from meshflock.experiments.sweep.journal import FORMAT, Record
from meshflock.experiments.sweep.kinds.kind import kind_named
from meshflock.experiments.sweep.sweep import Case, Sweep
from meshflock.results.tracks import as_text

Row = dict[str, Any]
_ESTIMATES = "mean", "difference", "ratio", "win_rate"
_TEXTS = "case", "group", "method", "status", "cause", "replay", "machine"


def _key_column(sweep: Sweep, key: str) -> str:
    """A key that is named like another column goes by its section too."""
    return f"{sweep.kind}.{key}" if key in _TEXTS or key in kind_named(sweep.kind).metrics else key


def case_columns(sweep: Sweep, records: Mapping[str, Record]) -> dict[str, list[Any]]:
    cases = [Case(variant, seed) for variant in sweep.variants for seed in variant.seeds]
    found = [records[case.id] for case in cases]
    columns: dict[str, list[Any]] = {"case": [case.id for case in cases]}
    if cases[0].variant.group:
        columns["group"] = [case.variant.group for case in cases]
    for key in cases[0].variant.fixed:
        columns[_key_column(sweep, key)] = [case.variant.fixed[key] for case in cases]
    for index, key in enumerate(sweep.varied):
        columns[_key_column(sweep, key)] = [case.variant.point[index] for case in cases]
    columns["method"], columns["seed"] = [case.variant.method for case in cases], [case.seed for case in cases]
    columns["status"] = [record.status for record in found]
    for metric in kind_named(sweep.kind).metrics:
        columns[metric] = [record.metrics.get(metric) for record in found]
    for field in "wall_s", "machine", "cause":
        columns[field] = [getattr(record, field) for record in found]
    columns["replay"] = [sweep.replay(case) if each.failed else None for case, each in zip(cases, found, strict=True)]
    return columns


def write_cases(sweep: Sweep, records: Mapping[str, Record], as_parquet: Path, as_csv: Path) -> None:
    columns = case_columns(sweep, records)
    table = pa.table(
        {name: _typed(name, values) for name, values in columns.items()}, metadata={"meshflock.format": str(FORMAT)}
    )
    with replacing(as_parquet) as file:
        parquet.write_table(table, file)
    _write_csv(as_csv, list(columns), zip(*columns.values(), strict=True))


def _typed(name: str, values: Sequence[Any]) -> Any:
    """A column has its type even if it is empty, so that the tables of several sweeps can be joined."""
    types = set(map(type, values)) - {type(None)}
    if name in _TEXTS or str in types:
        return pa.array([None if value is None else str(value) for value in values], pa.string())
    return pa.array(values, None if types else pa.float64())


def comparison_rows(sweep: Sweep, comparisons: Iterable[Comparison]) -> list[Row]:
    keys, rows = [_key_column(sweep, key) for key in sweep.varied], []
    for comparison in comparisons:
        row: Row = {}
        for name, value in comparison._asdict().items():
            if name == "where":
                row |= zip(keys, value, strict=True)
            elif name in _ESTIMATES:
                parts = (each if math.isfinite(each) else None for each in value or [math.nan] * 4)
                row |= zip((name, f"{name}_low", f"{name}_high", f"{name}_cases"), parts, strict=True)
            else:
                row[name] = value
        rows.append(row)
    return rows


def write_comparisons(rows: Sequence[Row], path: Path) -> None:
    _write_csv(path, list(rows[0]), (row.values() for row in rows))


def _write_csv(path: Path, header: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    with replacing(path) as file, io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="") as text:
        writer = csv.writer(text)
        writer.writerow(map(as_text, header))
        writer.writerows([as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
