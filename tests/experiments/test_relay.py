import numpy as np
import pytest

from meshflock.experiments.relay.rounds import reach
from meshflock.experiments.relay.speed import torch_loop
from meshflock.relay.data import dealt, digits
from meshflock.relay.trial import Method, Trial
from relay.layouts import blob_task, clusters


def test_the_pytorch_loop_that_we_are_timed_against_learns_the_same_models():
    pytest.importorskip("torch")
    devices = clusters((0, 0), (18, 0))
    task, trial = blob_task(devices.ids), Trial(devices.positions, (), Method("tour", "dsgd"), 10, seed=0)
    *_, last = trial.learn(task, devices.ids)
    assert torch_loop(trial, task) == pytest.approx(last.models, abs=1e-5)


def test_the_round_of_reaching_a_target_is_that_of_scoring_every_device_in_every_round():
    devices = clusters((0, 0), (22, 0))
    task, trial = dealt(digits(), devices, "half", 0), Trial(devices.positions, (), Method("tour", "dsgd"), 43, seed=0)
    worst = np.array([task.scores(models).min() for models, *_ in trial.learn(task, devices.ids)])
    for target in np.unique(worst)[::-4]:
        assert reach(trial, task, target)[0] == 1 + (worst >= target).argmax()
    assert np.isnan(reach(trial, task, 1.0)[0])
