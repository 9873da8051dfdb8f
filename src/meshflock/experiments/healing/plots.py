"""The healing benchmark's plots: for each size and damage, steps, clusters over time, and coverage against speed."""

import numpy as np
from plotly import colors, graph_objects, subplots

from meshflock.core.arrays import Floats
from meshflock.experiments.healing.trials import Trials
from meshflock.experiments.statistics import mean

_AXES = ("UAVs lost", "steps"), ("step", "clusters"), ("steps", "dispersion kept")


def figure_of(trials: Trials) -> graph_objects.Figure:
    figure = subplots.make_subplots(cols=len(_AXES), horizontal_spacing=0.08)

    def draw(column: int, name: str, colour: str, **trace: object) -> None:
        line = {"color": colour, "dash": "dot" if name == "lower bound" else "solid"}
        scatter = graph_objects.Scatter(name=name, legendgroup=name, showlegend=column == 1, line=line, **trace)
        figure.add_trace(scatter, row=1, col=column)

    draw(1, "lower bound", "black", **_by_losses(trials, np.array(trials.bounds, float)))
    palette = colors.qualitative.D3
    for number, (method, outcomes) in enumerate(trials.outcomes.items()):
        colour, steps = palette[number % len(palette)], trials.values(method, "steps")
        draw(1, method, colour, **_by_losses(trials, steps))
        # A repaired plan is not the method's own; a failed one stays at its last count.
        if flown := [outcome.clusters for outcome in outcomes if outcome.verdict != "repaired"]:
            longest = max(map(len, flown))
            counts = np.mean([np.pad(each, (0, longest - len(each)), "edge") for each in flown], axis=0)
            draw(2, method, colour, y=counts.round(3), mode="lines")
        kept = mean(trials.values(method, "dispersion_kept"))
        draw(3, method, colour, x=[mean(steps).value], y=[kept.value], mode="markers", marker_size=11)
    for column, (across, up) in enumerate(_AXES, 1):
        figure.update_xaxes(title=across, type="log" if column == 2 else "linear", col=column)
        figure.update_yaxes(title=up, type="log" if column == 1 else "linear", col=column)
    figure.update_layout(title=f"{trials.size} UAVs, {trials.damage} damage", height=420)
    return figure


def _by_losses(trials: Trials, steps: Floats) -> dict[str, object]:
    losses = np.unique(trials.losses)
    means = [mean(steps[np.equal(trials.losses, count)]) for count in losses]
    halves = [each.high - each.value for each in means]
    return {"x": losses, "y": [each.value for each in means], "error_y": {"array": halves, "thickness": 1}}
