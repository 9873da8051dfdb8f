"""A sweep's offline page: for each group and metric a figure and the comparisons, and then what failed."""

import base64
import itertools
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path

from meshflock.core.wording import counted
from meshflock.experiments.study import Cell, Table, write_page
from meshflock.experiments.sweep.comparison import Comparison
from meshflock.experiments.sweep.journal import Record, tally
from meshflock.experiments.sweep.plots import write_figure
from meshflock.experiments.sweep.sweep import Case, Sweep, value_text

_MOST_ROWS, _MOST_CAUSES = 500, 50
_METHOD = (
    "Brackets and bars are 95% intervals. Means leave out the cases that missed their goal or failed. Differences and "
    "ratios are to {reference}, on the seeds where both met the goal. A method wins a seed if it did better than "
    "{reference}, or alone met the goal. It is best where no method did better."
)


def _table(sweep: Sweep, title: str, comparisons: Sequence[Comparison]) -> Table:
    rows = []
    for each in comparisons[:_MOST_ROWS]:
        row: dict[str, Cell] = {
            key: None if value is None else value_text(value)
            for key, value in zip(sweep.varied, each.where, strict=True)
        }
        row |= {"method ": each.method, "cases": each.cases, "missed": each.missed, "failed": each.failed}
        row |= {"mean": each.mean, "difference": each.difference, "ratio": each.ratio}
        row["won / tied / lost"] = None if each.wins is None else f"{each.wins} / {each.ties} / {each.losses}"
        rows.append(row | {"win rate": each.win_rate, "best in": each.best_share})
    columns = [name for name in rows[0] if any(row[name] is not None for row in rows)]
    rest = f"comparisons.csv has {len(comparisons) - len(rows):,} more rows." if len(comparisons) > len(rows) else ""
    return Table(title, columns, [[row[name] for name in columns] for row in rows], rest)


def _by_metric(comparisons: Sequence[Comparison]) -> dict[tuple[str, str], list[Comparison]]:
    return {key: list(some) for key, some in itertools.groupby(comparisons, lambda each: (each.group, each.metric))}


def overview(sweep: Sweep, comparisons: Sequence[Comparison]) -> list[Table]:
    """For each group and metric, all points pooled."""
    pooled = " over all points" if sweep.varied else ""
    return [
        _table(sweep, f"{group}{': ' if group else ''}{metric}{pooled}", some[: len(sweep.methods)])
        for (group, metric), some in _by_metric(comparisons).items()
    ]


def _failures(sweep: Sweep, records: Mapping[str, Record]) -> list[str]:
    by_cause: dict[str, list[Case]] = {}
    for case in sweep.cases():
        if records[case.id].failed:
            by_cause.setdefault(records[case.id].kind_of_cause, []).append(case)
    shown = f"The {_MOST_CAUSES} commonest causes" if len(by_cause) > _MOST_CAUSES else "By cause"
    parts = [f"<h2>Failures</h2><p>{shown}, each with its first case. cases.csv has all.</p>"] if by_cause else []
    for cases in sorted(by_cause.values(), key=len, reverse=True)[:_MOST_CAUSES]:
        first, methods = records[cases[0].id], ", ".join(dict.fromkeys(case.variant.method for case in cases))
        title = f"{counted(len(cases), 'case')} of {methods}: {first.status}: {first.cause}"
        parts.append(
            f"<details><summary>{escape(title)}</summary><p>{escape(sweep.described(cases[0]))}</p>"
            f"<pre>{escape(sweep.replay(cases[0]))}</pre><pre>{escape(first.trace or '')}</pre></details>"
        )
    return parts


def write_report(
    sweep: Sweep, records: Mapping[str, Record], comparisons: Sequence[Comparison], page: Path, figures: Path
) -> None:
    figures.mkdir(exist_ok=True)
    parts = [f"<p>{escape(_METHOD.format(reference=sweep.reference))}</p>"]
    groups = list(dict.fromkeys(each.group for each in comparisons))
    for ((group, metric), some), table in zip(
        _by_metric(comparisons).items(), overview(sweep, comparisons), strict=True
    ):
        pdf, svg = write_figure(sweep, some, figures / (f"{groups.index(group) + 1}-{metric}" if group else metric))
        links = ", ".join(f'<a href="{figures.name}/{path.name}">{path.name}</a>' for path in (pdf, svg))
        image = f"data:image/svg+xml;base64,{base64.b64encode(svg.read_bytes()).decode()}"
        parts += [table.as_html(), f'<img src="{image}" alt="{metric}" style="zoom:1.5"><p>{links}</p>']
        if details := some[len(sweep.methods) :]:
            parts.append(f"<details><summary>Point by point</summary>{_table(sweep, '', details).as_html()}</details>")
    write_page(page, sweep.name, tally(records), [*parts, *_failures(sweep, records)])
