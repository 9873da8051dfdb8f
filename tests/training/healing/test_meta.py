import numpy as np
import pytest

from healing.planning_cases import grid, problem_of
from meshflock.core.errors import InputError
from meshflock.core.graph import cluster_count
from meshflock.core.tensors import read_tensors
from meshflock.healing.addiff.library import FORMAT, NETWORK, STARTS
from meshflock.healing.addiff.planner import AdDiffGT, meta_adapted
from meshflock.healing.planning import checked_plan
from meshflock.training.healing.scenarios import scenario

meta = pytest.importorskip("meshflock.training.healing.meta")


@pytest.fixture(autouse=True)
def small_swarms(monkeypatch):
    monkeypatch.setattr(meta, "BANDS", (6, 12))
    monkeypatch.setattr(meta, "SHARED_COUNTS", (4, 12))
    monkeypatch.setattr(meta, "WARM_UP", 5)


def test_scenarios_are_split_within_their_band_and_repeat():
    for number in range(20):
        problem = scenario(2, 12, 0, number)
        assert 2 <= (~problem.lost).sum() <= 12
        assert cluster_count(problem.positions[~problem.lost], 120.0) > 1
    assert np.array_equal(scenario(2, 12, 0, 19).positions, problem.positions)


def test_training_lowers_the_loss_and_gives_a_library_that_flies(tmp_path, monkeypatch):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    monkeypatch.setattr(meta, "SAVE_EVERY", 50)
    meta.train(tmp_path, 150)
    curve = EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("all sizes/connectivity")
    assert curve[-1].value < curve[0].value / 2
    assert b".py" not in (tmp_path / NETWORK).read_bytes()

    mine, problem = AdDiffGT(folder=tmp_path), problem_of(grid(5, 2, 100.0), [4, 5])
    weights = mine.adapt(problem)
    assert checked_plan(problem, mine.infer(problem, weights), "addiff-gt").connected
    with pytest.raises(ValueError, match="same library"):
        meta_adapted.infer(problem, weights)


@pytest.mark.parametrize("stop", [("all sizes", 7), ("2 to 6 survivors", 1)])
def test_a_stopped_run_resumes_to_the_same_library(stop, tmp_path, monkeypatch):
    def interrupt(task, done, total):
        if (task, done) == stop:
            raise KeyboardInterrupt

    monkeypatch.setattr(meta, "SAVE_EVERY", 5)
    monkeypatch.setattr(meta, "exported_network", bytes)
    meta.train(tmp_path / "whole", 12)
    with pytest.raises(KeyboardInterrupt):
        meta.train(tmp_path / "parts", 12, progress=interrupt)
    with pytest.raises(InputError, match="seed 0, not 1"):
        meta.train(tmp_path / "parts", 12, seed=1)
    resumed = []
    meta.train(tmp_path / "parts", 12, progress=lambda *where: resumed.append(where))
    assert ("all sizes", 5, 12) not in resumed
    whole, parts = (read_tensors(tmp_path / name / STARTS, FORMAT).arrays["starts"] for name in ("whole", "parts"))
    assert np.array_equal(whole, parts)


@pytest.mark.parametrize("device", ["toaster", "cuda:99", "meta"])
def test_a_device_that_is_not_there_is_refused(device, tmp_path):
    with pytest.raises(InputError, match=device):
        meta.train(tmp_path, 1, device=device)
