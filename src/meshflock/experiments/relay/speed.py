"""How long rounds of learning take, beside a PyTorch loop over the devices."""

import time
from collections import deque
from collections.abc import Callable
from importlib.util import find_spec

import numpy as np
from threadpoolctl import threadpool_limits

from meshflock.core.arrays import Singles
from meshflock.core.progress import Progress
from meshflock.experiments.relay.cases import OURS, Cases
from meshflock.experiments.relay.layouts import like_the_paper, town
from meshflock.experiments.study import Study, Table
from meshflock.relay.data import dealt
from meshflock.relay.mixing import mixing_weights
from meshflock.relay.rule import Rule
from meshflock.relay.task import Task
from meshflock.relay.trial import Trial

_WARM_UP_ROUNDS = 2


def torch_loop(trial: Trial, task: Task) -> Singles:
    """DSGD as one would write it: a module and an optimiser for each device, and one sparse product to average."""
    import torch

    first = {name: torch.tensor(values) for name, values in task.weights(task.first).items()}
    models, devices = torch.tensor(np.tile(task.first, (len(task.data), 1))), []
    for model, (inputs, targets) in zip(models, task.data.values(), strict=True):
        inner, outer = (torch.nn.Linear(first[name].shape[1], len(first[name])) for name in ("0.weight", "2.weight"))
        module = torch.nn.Sequential(inner, torch.nn.ReLU(), outer)
        torch.nn.utils.vector_to_parameters(model, module.parameters())  # they become views, so nothing is copied later
        devices.append((module, torch.optim.SGD(module.parameters()), torch.tensor(inputs), torch.tensor(targets)))
    for number, relays in enumerate(trial.track):
        for module, optimiser, examples, labels in devices:
            optimiser.param_groups[0]["lr"] = task.step_size * trial.rule.pace(number)
            optimiser.zero_grad()
            torch.autograd.backward(torch.nn.functional.cross_entropy(module(examples), labels))
            optimiser.step()
        linked, air = trial.site.links.draw(trial.site.seed, number, relays)
        weights = mixing_weights(linked, air[:0], 0.0)
        np.fill_diagonal(weights, 1 - weights.sum(axis=1))
        models.copy_(torch.tensor(weights, dtype=torch.float32).to_sparse() @ models)
    return models.numpy()


def _built_in(trial: Trial, task: Task) -> Singles:
    return deque(trial.learn(task, list(task.data)), maxlen=1)[0].models


def _seconds(learn: Callable[[Trial, Task], Singles], trial: Trial, task: Task) -> float:
    track = trial.track
    trial.track = track[:_WARM_UP_ROUNDS]
    learn(trial, task)
    trial.track, began = track, time.process_time()
    learn(trial, task)
    return time.process_time() - began


def speed(cases: Cases, study: Study, progress: Progress) -> None:
    columns = "devices", "planning, s", "corrected, s", "DSGD, s", "DSGD in a PyTorch loop, s", "DSGD, times faster"
    how = (
        f"Processor time of {cases.rounds} rounds on {cases.source}, without scoring; one run each, after a warm-up. "
        "The larger layout has clusters of eight, 22 m apart. Without PyTorch its columns are empty."
    )
    table, layouts = Table("Speed", columns, method=how), (like_the_paper(0), town(cases.crowd, 0))
    for done, layout in enumerate(layouts, 1):
        task = dealt(cases.images, layout.devices, "iid", 0)
        cases.trial(like_the_paper(0), OURS, 0)  # compiles
        began = time.process_time()
        trial = cases.trial(layout, OURS, 0)
        planning, corrected = time.process_time() - began, _seconds(_built_in, trial, task)
        trial.rule = Rule(cases.rounds)
        plain, looped = _seconds(_built_in, trial, task), np.nan
        if find_spec("torch"):
            import torch  # noqa: F401 - loads the thread pool that is limited next

            with threadpool_limits(1):
                looped = _seconds(torch_loop, trial, task)
        table.rows.append((len(layout.devices), planning, corrected, plain, looped, looped / plain))
        progress("timings", done, len(layouts))
    study.tables.append(table)
