"""A sweep's figures, at the size of a paper's page, in colours and marks that survive grey print."""

import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from meshflock.core.atomic import replacing
from meshflock.experiments.statistics import Estimate
from meshflock.experiments.sweep.comparison import Comparison, Where
from meshflock.experiments.sweep.sweep import Sweep, Value, value_text

_COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999"  # Okabe and Ito's
_MARKS, _DASHES = "osD^vPX<>*h", ("-", "--", "-.", ":")
_MOST_LINES_OF_PANELS, _LONGEST_LABEL, _LEGEND_COLUMNS = 4, 32, 5
_PAGE_IN, _PANEL_IN = 7.0, (2.35, 1.9)
_LOG_BEYOND, _LEVEL_CHARACTERS = 30.0, 26
_UNITS = {"_m_s": "m/s", "_bit_s": "bit/s", "_s": "s", "_m": "m", "_percent": "%", "_bytes": "bytes"}


def write_figure(sweep: Sweep, comparisons: Sequence[Comparison], stem: Path) -> list[Path]:
    """Of one metric in one group, as PDF and SVG."""
    paths = [stem.with_name(f"{stem.name}.{suffix}") for suffix in ("pdf", "svg")]
    # Publishers refuse the default Type 3 fonts. With a fixed salt and no date, equal results give equal files.
    style = {"font.size": 8, "pdf.fonttype": 42, "svg.fonttype": "none", "svg.hashsalt": "0", "text.parse_math": False}
    with matplotlib.rc_context(style):  # type: ignore[arg-type]
        figure = _figure(sweep, comparisons)
        for path, date in zip(paths, ("CreationDate", "Date"), strict=True):
            with replacing(path) as file:
                figure.savefig(file, format=path.suffix[1:], metadata={date: None})
            figure.set_layout_engine("none")  # Laying out is half of the work.
    return paths


def _figure(sweep: Sweep, comparisons: Sequence[Comparison]) -> Figure:
    """Mean, difference and win rate side by side, against the first varied key. Each value of the rest has a line."""
    metric, reference = comparisons[0].metric, _short(sweep.reference)
    measures: dict[str, Callable[[Comparison], Estimate | None]] = {
        metric: lambda each: each.mean,
        f"difference from {reference}": lambda each: each.difference,
        f"win rate against {reference}": lambda each: each.win_rate,
    }
    measures = {name: pick for name, pick in measures.items() if any(pick(each) is not None for each in comparisons)}
    lines: dict[Where, list[Comparison]] = {}
    for each in comparisons:
        if None not in each.where:
            lines.setdefault(each.where[1:], []).append(each)
    across = len(measures) if len(lines) <= _MOST_LINES_OF_PANELS else 3
    if len(lines) > _MOST_LINES_OF_PANELS:
        measures = {metric: measures[metric]}
    panels = [(rest, name) for rest in list(lines)[: 3 * _MOST_LINES_OF_PANELS] for name in measures]
    down = math.ceil(len(panels) / across)
    legend_in = 0.2 * math.ceil(len(sweep.methods) / _LEGEND_COLUMNS) + 0.2
    figure = Figure((min(max(across * _PANEL_IN[0], 3.4), _PAGE_IN), down * _PANEL_IN[1] + legend_in), layout="tight")
    for number, (rest, name) in enumerate(panels, 1):
        above = figure.axes[(number - 1) % len(measures)] if number > len(measures) else None
        axes = figure.add_subplot(down, across, number, sharey=above)
        _draw(axes, sweep, lines[rest], measures[name])
        axes.set_ylabel(_label(name) if name == metric else name)
        title = (f"{key} = {value_text(value)}" for key, value in zip(sweep.varied[1:], rest, strict=True))
        axes.set_title("\n".join(map(_short, title)), size=8)
        _scale(axes, name, metric, comparisons)
    if sweep.varied and len(sweep.methods) > 1:
        handles = [bars[0] for bars in figure.axes[0].containers]
        names = list(map(_short, sweep.methods))
        figure.legend(handles, names, loc="upper center", ncols=_LEGEND_COLUMNS, frameon=False)
        figure.set_layout_engine("tight", rect=(0, 0, 1, 1 - (legend_in - 0.2) / figure.get_figheight()))
    return figure


def _draw(axes: Axes, sweep: Sweep, shown: Sequence[Comparison], pick: Callable[[Comparison], Estimate | None]) -> None:
    values: list[Value] = list(dict.fromkeys(each.where[0] if sweep.varied else each.method for each in shown))
    is_number = all(type(value) in (int, float) for value in values)
    for index, method in enumerate(sweep.methods):
        nudge = 0.6 * ((index + 0.5) / len(sweep.methods) - 0.5) if sweep.varied else 0.0
        points = sorted(_points(shown, method, pick, values, None if is_number else nudge))
        x, y, low, high = np.array(points, float).reshape(-1, 4).T
        look = {
            "color": _COLOURS[index % len(_COLOURS)],
            "marker": _MARKS[index % len(_MARKS)],
            "markersize": 4,
            "mfc": "none",
        }
        bars, dashes = np.abs([y - low, high - y]), _DASHES[index % len(_DASHES)] if is_number else ""
        axes.errorbar(x, y, bars, linestyle=dashes, linewidth=1, capsize=1.5, **look)  # type: ignore[arg-type]
    if not is_number:
        names = [_short(value_text(value)) for value in values]
        fit = len(names) * max(map(len, names)) <= _LEVEL_CHARACTERS
        axes.set_xticks(range(len(names)), names, rotation=0 if fit else 30, ha="center" if fit else "right")
        axes.set_xlim(-0.5, len(values) - 0.5)
    axes.set_xlabel(_label(sweep.varied[0]) if sweep.varied else "")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", linewidth=0.4, color="0.88")


def _points(
    shown: Sequence[Comparison],
    method: str,
    pick: Callable[[Comparison], Estimate | None],
    values: list[Value],
    nudge: float | None,
) -> Iterator[tuple[float, ...]]:
    """With a nudge, the values are names, and each gets a place."""
    for each in shown:
        if each.method == method and (estimate := pick(each)):
            value = each.where[0] if each.where else method
            yield (float(value or 0) if nudge is None else values.index(value) + nudge, *estimate[:3])


def _scale(axes: Axes, name: str, metric: str, shown: Sequence[Comparison]) -> None:
    means = [each.mean.value for each in shown if each.mean.cases]
    if name.startswith("win rate"):
        axes.set_ylim(-0.04, 1.04)
    elif name != metric:
        axes.axhline(0, color="0.3", linewidth=0.6, zorder=1)
    elif means and 0 < _LOG_BEYOND * min(means) < max(means):
        axes.set_yscale("log")
        axes.set_ylim(min(means) / 2, max(means) * 2)
        axes.yaxis.set_major_formatter("{x:g}")


def _label(name: str) -> str:
    """`speed_m_s` becomes `speed (m/s)`."""
    ending = next(filter(name.endswith, _UNITS), "")
    return _short(name.removesuffix(ending).replace("_", " ")) + (f" ({_UNITS[ending]})" if ending else "")


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL // 2]}…{text[1 - _LONGEST_LABEL // 2 :]}"
