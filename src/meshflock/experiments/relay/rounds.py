"""How soon, and how well, the worst device learns under each flight and learner."""

import copy
import itertools
from collections import deque
from dataclasses import replace

import numpy as np

from meshflock.core.arrays import Singles
from meshflock.core.progress import Progress
from meshflock.experiments.relay.cases import CONNECTED, FIELD_SPEED, OURS, PAPER, Cases
from meshflock.experiments.statistics import mean, ratio
from meshflock.experiments.study import Study, Table
from meshflock.relay.data import dealt
from meshflock.relay.rule import MOMENTUM
from meshflock.relay.task import Accuracy, Task
from meshflock.relay.trial import Trial
from meshflock.scenario.relay_defaults import Split

_ROUNDS_AT_ONCE = 8
SPLITS: dict[Split, str] = {"iid": "IID", "half": "5 of 10 classes a cluster", "disjoint": "disjoint classes"}


def final_accuracy(trial: Trial, task: Task) -> Accuracy:
    return task.accuracy(deque(trial.learn(task, list(task.data)), maxlen=1)[0].models)


def _first_at_target(task: Task, rounds: Singles, target: float, order: list[int]) -> float:
    """The index of the first round with no device under the target, or NaN. `order` is kept laggards first."""
    # One device under the target settles a round, so most rounds cost one score and not one a device.
    open_rounds = np.flatnonzero(task.scores(rounds[:, order[0]]) >= target).tolist()
    while open_rounds:
        laggard = next((row for row in order[1:] if task.scores(rounds[open_rounds[0], row, None])[0] < target), None)
        if laggard is None:
            return float(open_rounds[0])
        order.insert(0, order.pop(order.index(laggard)))
        open_rounds = [index for index in open_rounds[1:] if task.scores(rounds[index, laggard, None])[0] >= target]
    return np.nan


def reach(trial: Trial, task: Task, target: float) -> tuple[float, float, float]:
    """The first round after which no device is under the target, or NaN; then the final accuracies."""
    reached, order, kept = np.nan, list(range(len(task.data))), list[Singles]()
    for number, (models, *_) in enumerate(trial.learn(task, list(task.data)), 1):
        if np.isnan(reached):
            kept.append(models.copy())
            if len(kept) == _ROUNDS_AT_ONCE or number == len(trial.track):
                reached, kept = number - len(kept) + 1 + _first_at_target(task, np.array(kept), target, order), []
    return reached, *task.accuracy(models)


def _with_momentum(trial: Trial, momentum: float) -> Trial:
    changed = copy.copy(trial)
    changed.rule = replace(trial.rule, momentum=momentum)
    return changed


def rounds_to_target(cases: Cases, study: Study, progress: Progress) -> None:
    found: dict[tuple[Split, str], list[tuple[float, float, float]]] = {}
    for seed in range(cases.seeds):
        layout = cases.layout(seed)
        paper, ours = cases.trial(layout, PAPER, seed), cases.trial(layout, OURS, seed)
        trials = {
            "eq. 18, DSGD": paper,
            "eq. 18, DSGD with momentum": _with_momentum(paper, MOMENTUM),
            "tour, DSGD (the flight's gain)": cases.trial(layout, OURS._replace(scheme="dsgd"), seed),
            "eq. 18, corrected (the learner's gain)": cases.trial(layout, PAPER._replace(scheme="corrected"), seed),
            "tour, corrected without momentum": _with_momentum(ours, 0.0),
            "tour, corrected (the default)": ours,
            "fully connected, DSGD": cases.trial(layout, CONNECTED, seed),
        }
        for done, split in enumerate(SPLITS, seed * len(SPLITS) + 1):
            task = dealt(cases.images, layout.devices, split, seed)
            target = final_accuracy(paper, task).worst_device
            for name, trial in trials.items():
                found.setdefault((split, name), []).append(reach(trial, task, target))
            progress("rounds to the baseline's accuracy", done, cases.seeds * len(SPLITS))
    columns = "method", "worst device, %", "mean model, %", "rounds to target", "times fewer", "never reached"
    how = f"The target is the worst device's final accuracy in the first row, with the same seed. {cases.setting()}"
    for split, words in SPLITS.items():
        table = Table(f"Rounds to the paper's accuracy: {words}", columns, method=how)
        runs = {name: np.array(found[split, name]) for name in trials}
        baseline = next(iter(runs.values()))[:, 0]
        for name, (rounds, whole, worst) in ((name, its.T) for name, its in runs.items()):
            never = int(np.isnan(rounds).sum())
            table.rows.append(
                (name, mean(100 * worst), mean(100 * whole), mean(rounds), ratio(baseline, rounds), never)
            )
        study.tables.append(table)


def field_accuracy(cases: Cases, study: Study, progress: Progress) -> None:
    methods = {
        "eq. 18, DSGD": PAPER,
        "carried, DSGD (the flight's gain)": OURS._replace(scheme="dsgd"),
        "carried, corrected (the default)": OURS,
        "fully connected, DSGD": CONNECTED,
    }
    found = np.zeros((len(methods), len(SPLITS), 2, cases.seeds))
    for seed in range(cases.seeds):
        layout = cases.layout(seed, far=True)
        trials = [cases.trial(layout, method, seed, far=True) for method in methods.values()]
        tasks = [dealt(cases.images, layout.devices, split, seed) for split in SPLITS]
        for row, column in itertools.product(range(len(trials)), range(len(tasks))):
            found[row, column, :, seed] = final_accuracy(trials[row], tasks[column])[::-1]
        progress("villages", seed + 1, cases.seeds)
    columns = ["method", *(f"{split}: {whose}, %" for split in SPLITS for whose in ("worst device", "mean model"))]
    how = f"The relay flies {FIELD_SPEED:g} m a round. {cases.setting(far=True)}"
    table = Table("Villages further apart than the relay can span", columns, method=how)
    for name, its in zip(methods, 100 * found.reshape(len(methods), -1, cases.seeds), strict=True):
        table.rows.append((name, *map(mean, its)))
    study.tables.append(table)
