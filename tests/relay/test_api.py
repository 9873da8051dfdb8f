from functools import partial

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from meshflock.core.errors import InputError
from meshflock.core.tensors import read_tensors
from meshflock.experiments.relay.layouts import town, villages
from meshflock.relay.api import relay
from meshflock.relay.data import dealt, digits
from meshflock.relay.mixing import mixing_weights
from meshflock.relay.trial import Method, Trial
from meshflock.relay.weights import FORMAT
from meshflock.scenario.formation import Formation
from relay.layouts import PAPER_LIKE, blob_task, blobs, clusters

TWO = clusters((0, 0), (18, 0))


def paper_like(**options):
    return relay(PAPER_LIKE.devices, walls=PAPER_LIKE.walls, split="disjoint", **options)


def test_the_default_matches_full_connection_where_the_papers_method_leaves_devices_behind():
    ours, paper, connected = paper_like(), paper_like(planner="paper"), paper_like(learner="connected")
    assert (ours.learner, paper.learner, ours.carried, len(ours.groups)) == ("corrected", "dsgd", False, 1)
    assert ours.worst_device_accuracy > connected.worst_device_accuracy - 0.01
    assert paper.worst_device_accuracy < min(paper.accuracy, ours.worst_device_accuracy) - 0.1
    assert connected.consensus_error < 1e-6 < ours.consensus_error < paper.consensus_error / 10


def test_without_a_uav_groups_learn_apart_and_a_server_uses_no_ground_link():
    assert len(paper_like(relays=0, rounds=20).groups) == 4
    # A server that hardly moves leaves out devices that ground links would join to those that hear it.
    assert len(paper_like(planner="paper", learner="federated", speed_m_per_round=0.001, rounds=20).groups) > 4


def test_the_relay_carries_a_model_by_itself_between_far_villages():
    result = relay(villages(0).devices, speed_m_per_round=50, split="disjoint", rounds=400)
    assert (result.carried, len(result.groups), result.unreachable) == (True, 1, [])
    assert result.worst_device_accuracy > 0.85


def test_the_correction_is_steady_where_a_lap_is_long():
    assert relay(town(48, 1000).devices, split="half", rounds=300).worst_device_accuracy > 0.88


def test_a_group_out_of_reach_is_named_and_the_others_are_served():
    result = relay(clusters((0, 0), (18, 0), (36, 0), (60, 0, -40)), altitude_m=20, rounds=30)
    assert result.unreachable == [["d9", "d10", "d11"]]
    assert [len(group) for group in result.groups] == [9, 3]


@pytest.mark.parametrize(("stragglers", "staleness"), [(0.0, 0), (1.0, 0), (0.0, 2)])
def test_dsgd_is_equations_14_and_15(stragglers, staleness):
    task, trial = blob_task(TWO.ids), Trial(TWO.positions, (), Method("paper", "dsgd"), 6, seed=2)
    history = [np.tile(task.first, (6, 1))]
    for number, (models, *_) in enumerate(trial.learn(task, TWO.ids, stragglers, staleness)):
        stale = history[max(number - staleness, 0)].astype(np.float32)
        gradients = np.array([task.gradient(name, model, 0) for name, model in zip(TWO.ids, stale, strict=True)])
        linked, air = trial.site.links.draw(2, number, trial.track[number])
        weights = mixing_weights(linked, air[:0], 0.0)
        stepped = history[-1] - (1 - stragglers) * 0.1 * 0.995**number * gradients
        history.append((weights + np.diag(1 - weights.sum(axis=1))) @ stepped)
        assert models == pytest.approx(history[-1], abs=1e-5)


def test_the_default_learns_through_stragglers_and_stale_gradients():
    assert paper_like(stragglers=0.3, staleness=2).worst_device_accuracy > 0.8


def test_the_correction_is_let_go_when_the_relay_is_gone():
    task, scores = dealt(digits(), PAPER_LIKE.devices, "iid", 0), []
    for learner in "dsgd", "corrected":
        trial = Trial(PAPER_LIKE.devices.positions, PAPER_LIKE.walls, Method("tour", learner), 300, seed=0)
        trial.track[20:] += 1000
        *_, last = trial.learn(task, PAPER_LIKE.devices.ids)
        scores.append(task.accuracy(last.models).worst_device)
    assert scores[1] > scores[0] - 0.05


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e30])
def test_an_update_that_is_not_finite_is_left_out_and_reported(value):
    inputs, labels = blobs(6)
    inputs[2, 1] = value
    result = relay(TWO, task=blob_task(TWO.ids, d3=(inputs, labels)), learner="dsgd", rounds=40)
    assert result.left_out == {"d3": 40}
    assert result.worst_device_accuracy > 0.95


def test_weights_are_saved_under_any_id_and_never_overwritten_unasked(tmp_path):
    devices = Formation(("../up", "a/b", "a%2Fb"), TWO.positions[:3])
    result = relay(devices, rounds=2, out=tmp_path)
    saved = [read_tensors(path, FORMAT) for path in (tmp_path / "weights").iterdir()]
    assert sorted(each.facts["device"] for each in saved) == sorted(devices.ids)
    assert all((each.arrays["2.bias"] == result.weights[each.facts["device"]]["2.bias"]).all() for each in saved)
    with pytest.raises(InputError, match="earlier results"):
        relay(devices, rounds=2, out=tmp_path)


def test_steps_and_scores_run_on_one_blas_thread(monkeypatch):
    task, threads = blob_task(TWO.ids), set()

    def watched(work, *arguments):
        threads.update(pool["num_threads"] for pool in threadpool_info() if pool["internal_api"] == "openblas")
        return work(*arguments)

    for name in "gradient", "scores":
        monkeypatch.setattr(task, name, partial(watched, getattr(task, name)))
    with threadpool_limits(2, "blas"):
        relay(TWO, task=task, rounds=1)
    assert threads == {1}


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"rounds": 0}, "rounds must be from 1 to 100,000"),
        ({"speed_m_per_round": float("nan")}, "speed"),
        ({"relays": 9}, "relays must be from 0 to 8"),
        ({"walls": [(1, 2, 3)]}, "a wall is four finite numbers"),
        ({"stragglers": 1.5}, "straggling"),
        ({"planner": "tuor"}, "Did you mean 'tour'"),
        ({"learner": "sgd"}, "Did you mean 'dsgd'"),
        ({"task": blob_task(TWO.ids), "split": "half"}, "a task brings its own data"),
    ],
)
def test_bad_options_are_refused(options, problem):
    with pytest.raises(InputError, match=problem):
        relay(TWO, **options)
