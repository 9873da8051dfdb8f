"""Training gives the same networks whoever does the work."""

from contextlib import closing

import numpy as np
import pytest

from meshflock.core.bundled import MODELS
from meshflock.core.errors import InputError
from meshflock.core.workers.local import Processes
from meshflock.training.dissemination import rollouts
from meshflock.training.dissemination.cases import paper_case
from meshflock.training.dissemination.curriculum import Batch

meta = pytest.importorskip("meshflock.training.healing.meta")
MODEL = (MODELS / "gnn" / "gnn.onnx").read_bytes()


@pytest.fixture(scope="module")
def workers():
    with closing(Processes(2)) as pool:
        yield pool


def test_rollouts_that_are_cut_up_and_flown_by_workers_are_those_of_one_batch(workers, monkeypatch):
    batches = [Batch([paper_case("test", number, 6, 2) for number in range(5)], "bundle", 3.0)]
    (whole,) = rollouts.fly(batches, MODEL, False, True, None)
    monkeypatch.setattr(rollouts, "_EPISODES_A_TASK", 2)
    (here,), (there,) = (rollouts.fly(batches, MODEL, False, True, each) for each in (None, workers))
    np.testing.assert_equal(there, here)
    assert np.array_equal(there.phases, whole.phases)
    for episode in range(5):
        seen = [
            (each.rewards[moments[each.episode[moments] == episode]], each.states[each.episode == episode])
            for each, moments in ((there, there.decisions.moment), (whole, whole.decisions.moment))
        ]
        np.testing.assert_equal(*seen)


def test_meta_training_on_workers_gives_the_same_library(workers, tmp_path, monkeypatch):
    monkeypatch.setattr(meta, "BANDS", (8,))
    monkeypatch.setattr(meta, "SHARED_COUNTS", (4, 12))
    monkeypatch.setattr(meta, "exported_network", bytes)
    libraries = []
    monkeypatch.setattr(meta, "write_library", lambda out, network, bands, starts, _: libraries.append(starts))
    for name, batch, pool in ("here", 3, None), ("there", 3, workers), ("single", 1, None):
        meta.train(tmp_path / name, 3, batch=batch, workers=pool)
    assert np.array_equal(libraries[0], libraries[1])
    assert not np.array_equal(libraries[0], libraries[2])
    with pytest.raises(InputError, match="--batch"):
        meta.train(tmp_path / "idle", 3, workers=workers)
