"""A table and a plot of several methods over one parameter."""

from collections.abc import Mapping, Sequence

import numpy as np
from plotly import graph_objects

from meshflock.experiments.dissemination.trials import Setting, Trials
from meshflock.experiments.statistics import mean
from meshflock.experiments.study import Table


def compare(trials: Trials, title: str, methods: Sequence[str], settings: Mapping[str, Setting]) -> Table:
    table = Table(title, ["method", *settings, "runs failed"])
    table.method = f"Mean slots of {trials.runs} paired runs, with 95% intervals. A failed run is left out."
    for done, method in enumerate(methods):
        trials.progress(title, done, len(methods))
        slots = np.array([trials.slots(method, setting) for setting in settings.values()])
        table.rows.append([method, *map(mean, slots), int(np.isnan(slots).sum())])
    trials.progress(title, len(methods), len(methods))
    return table


def blank(title: str, across: str, up: str = "slots") -> graph_objects.Figure:
    layout = {"title": title, "xaxis_title": across, "yaxis_title": up, "height": 400}
    return graph_objects.Figure(layout=layout)


def lines(
    trials: Trials, title: str, across: str, methods: Sequence[str], settings: Mapping[float, Setting]
) -> tuple[Table, graph_objects.Figure]:
    table = compare(trials, title, methods, {f"{value:g} {across}": setting for value, setting in settings.items()})
    figure = blank(title, across)
    for method in methods:
        means = [mean(trials.slots(method, setting)) for setting in settings.values()]
        errors = {"array": [each.high - each.value for each in means], "thickness": 1}
        figure.add_scatter(x=list(settings), y=[each.value for each in means], error_y=errors, name=method)
    figure.update_yaxes(rangemode="tozero")
    return table, figure


def boxes(trials: Trials, title: str, across: str, runs: Mapping[str, tuple[str, Setting]]) -> graph_objects.Figure:
    figure = blank(title, across)
    for name, run in runs.items():
        figure.add_box(y=trials.slots(*run).tolist(), name=name, showlegend=False)
    figure.update_yaxes(type="log")  # One swarm that drifts apart would flatten all the boxes.
    return figure
