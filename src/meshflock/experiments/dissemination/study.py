"""What `meshflock bench dissemination` does."""

from collections.abc import Sequence
from pathlib import Path

from meshflock.core.errors import InputError, require_among
from meshflock.core.extras import require_training
from meshflock.core.progress import Progress
from meshflock.dissemination.gnn import read_trained
from meshflock.experiments.dissemination import comparison
from meshflock.experiments.dissemination.trials import Trials
from meshflock.experiments.study import Study

PARTS = "hovering", "moving", "ablation", "timing"
SIZES = range(2, 101)
"""A larger swarm at the paper's density is too seldom connected."""


def study(
    parts: Sequence[str],
    sizes: list[int],
    runs: int,
    fields: Sequence[int],
    rounds: int,
    model: Path | None,
    seed: int,
    progress: Progress,
) -> Study:
    for part in parts:
        require_among("part", part, PARTS)
    if any(size not in SIZES for size in sizes):
        raise InputError(f"--size takes a swarm of {SIZES.start} to {SIZES.stop - 1} UAVs.")
    if {"ablation", "timing"} & set(parts):
        require_training("any part but hovering and moving", "torch_geometric", "onnxscript")
    trials, result = Trials(runs, seed, progress), Study("Dissemination")
    if model:
        trials.policies.update([read_trained(model)])
    if "hovering" in parts:
        comparison.hovering(trials, result, sizes)
    if "moving" in parts:
        comparison.moving(trials, result, sizes)
    if "ablation" in parts:
        from meshflock.experiments.dissemination.ablation import ablation

        ablation(trials, result, sizes, fields, rounds)
    if "timing" in parts:
        from meshflock.experiments.dissemination.timing import timing

        result.tables += timing(trials)
    if trials.tunings:
        result.tables.append(comparison.tunings(trials))
    result.figures.sort(key=lambda figure: (len(title := figure.layout.title.text.split(".")[0].rstrip("ab")), title))
    return result
