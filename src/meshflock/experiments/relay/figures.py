"""The relay paper's figures, redrawn: tracks, accuracy, consensus error, and relaying against federated learning."""

import numpy as np
from plotly.colors import qualitative
from plotly.graph_objects import Figure, Scatter
from plotly.subplots import make_subplots

from meshflock.core.arrays import Floats
from meshflock.core.progress import Progress
from meshflock.experiments.relay.cases import CONNECTED, OURS, PAPER, Cases
from meshflock.experiments.relay.layouts import Layout
from meshflock.experiments.statistics import mean, ratio
from meshflock.experiments.study import Study, Table
from meshflock.relay.data import dealt
from meshflock.relay.mixing import consensus_error
from meshflock.relay.task import Task
from meshflock.relay.trial import Method, Trial

METHODS = {
    "eq. 18": PAPER,
    "cluster mid-points": Method("midpoints", "dsgd"),
    "barycentre": Method("barycentre", "dsgd"),
    "maximum connectivity": Method("connectivity", "dsgd"),
    "federated": Method("paper", "federated"),
    "tour, corrected (ours)": OURS,
    "no UAV": PAPER._replace(relays=0),
    "fully connected": CONNECTED,
}
_COLOURS = dict(zip(METHODS, qualitative.D3, strict=False))
_MEAN, _WORST, _CONSENSUS = range(3)
_POINTS, _POINTS_A_WORST = 50, 5


def _curves(trial: Trial, task: Task, marks: list[int]) -> Floats:
    """At each mark. Scoring every device is slow, so the worst is NaN at most of them."""
    curves = np.full((3, len(marks)), np.nan)
    for number, (models, *_) in enumerate(trial.learn(task, list(task.data)), 1):
        if number in marks:
            point = marks.index(number)
            curves[_MEAN, point] = 100 * task.scores(models.mean(axis=0, keepdims=True))[0]
            curves[_CONSENSUS, point] = consensus_error(models)
            if (len(marks) - 1 - point) % _POINTS_A_WORST == 0:
                curves[_WORST, point] = 100 * task.scores(models).min()
    return curves


def _tracks(layout: Layout, tracks: dict[str, Floats]) -> Figure:
    flown = {name: track[:, 0] for name, track in tracks.items() if track.size}
    figure, devices = make_subplots(2, 3, subplot_titles=list(flown)), layout.devices.positions
    for index, (name, track) in enumerate(flown.items()):
        traces = [Scatter(x=wall[::2], y=wall[1::2], mode="lines", line_color="grey") for wall in layout.walls]
        traces.append(Scatter(x=devices[:, 0], y=devices[:, 1], mode="markers", marker_color="black"))
        traces.append(Scatter(x=track[:, 0], y=track[:, 1], mode="lines+markers", line_color=_COLOURS[name]))
        figure.add_traces(traces, rows=index // 3 + 1, cols=index % 3 + 1)
        figure.update_yaxes(scaleanchor=f"x{index + 1 if index else ''}", row=index // 3 + 1, col=index % 3 + 1)
    return figure.update_layout(title="Tracks with seed 0, in metres", showlegend=False, height=620)


def _plot(title: str, axis: str, marks: list[int], curves: dict[str, Floats]) -> Figure:
    lines = [
        Scatter(x=marks, y=curve, name=name, mode="lines", line_color=_COLOURS[name], connectgaps=True)
        for name, curve in curves.items()
    ]
    return Figure(lines).update_layout(title=title, xaxis_title="round", yaxis_title=axis, height=450)


def paper_figures(cases: Cases, study: Study, progress: Progress) -> None:
    marks = sorted({-(-cases.rounds * point // _POINTS) for point in range(1, _POINTS + 1)})
    runs = {name: np.zeros((cases.seeds, 3, len(marks))) for name in METHODS}
    for seed in range(cases.seeds):
        layout = cases.layout(seed)
        task = dealt(cases.images, layout.devices, "iid", seed)
        trials = {name: cases.trial(layout, method, seed) for name, method in METHODS.items()}
        for name, trial in trials.items():
            runs[name][seed] = _curves(trial, task, marks)
        if seed == 0:
            study.figures.append(_tracks(layout, {name: trial.track for name, trial in trials.items()}))
        progress("the paper's figures", seed + 1, cases.seeds)

    def averaged(kind: int, *names: str) -> dict[str, Floats]:
        return {name: runs[name][:, kind].mean(axis=0) for name in names}

    def rounds_to_federated(name: str) -> Floats:
        there = runs[name][:, _MEAN] >= runs["federated"][:, _MEAN, -1:]
        return np.where(there.any(axis=1), np.take(marks, there.argmax(axis=1)), np.nan)

    apart = [name for name in METHODS if name != "fully connected"]
    study.figures += [
        _plot("Accuracy of the mean model", "%", marks, averaged(_MEAN, *METHODS)),
        _plot("Accuracy of the worst device", "%", marks, averaged(_WORST, *METHODS)),
        _plot("Consensus error", "RMS", marks, averaged(_CONSENSUS, *apart)).update_yaxes(type="log"),
        _plot("Relay against federated: the mean model", "%", marks, averaged(_MEAN, "eq. 18", "federated")),
    ]
    columns = "method", "worst device, %", "mean model, %", "consensus error", "times sooner than federated", "never"
    how = f"IID data. Sooner: to the federated mean model's final accuracy, judged at {len(marks)} of the rounds. "
    table = Table("The paper's comparison", columns, method=how + cases.setting())
    for name, its in runs.items():
        rounds = rounds_to_federated(name)
        finals = (mean(its[:, kind, -1]) for kind in (_WORST, _MEAN, _CONSENSUS))
        table.rows.append((name, *finals, ratio(rounds_to_federated("federated"), rounds), int(np.isnan(rounds).sum())))
    study.tables.append(table)
