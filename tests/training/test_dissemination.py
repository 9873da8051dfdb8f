"""The graph network, its export, its environment and its training."""

import dataclasses
import subprocess
import sys

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from pettingzoo.test import parallel_api_test  # noqa: E402

from meshflock.core.bundled import MODELS  # noqa: E402
from meshflock.core.errors import InputError  # noqa: E402
from meshflock.dissemination.episodes import Episodes  # noqa: E402
from meshflock.dissemination.gnn import from_file  # noqa: E402
from meshflock.dissemination.observation import observe  # noqa: E402
from meshflock.training.dissemination import run  # noqa: E402
from meshflock.training.dissemination.cases import paper_case  # noqa: E402
from meshflock.training.dissemination.environment import DisseminationEnv  # noqa: E402
from meshflock.training.dissemination.export import read_policy  # noqa: E402
from meshflock.training.dissemination.losses import imitation_loss, ppo_loss  # noqa: E402
from meshflock.training.dissemination.network import GraphPolicy, logits_of  # noqa: E402
from meshflock.training.dissemination.rewards import advantages, rewards  # noqa: E402
from meshflock.training.dissemination.rollouts import roll_out  # noqa: E402
from meshflock.training.dissemination.settings import Settings  # noqa: E402

SHIPPED = pytest.mark.parametrize("name", ["gnn", "gnn-paper"])


def shipped(name):
    trained = read_policy(MODELS / "gnn" / f"{name}.safetensors")
    return trained, from_file(MODELS / "gnn" / f"{name}.onnx", trained.addresses)


@SHIPPED
def test_the_exported_model_agrees_with_the_trained_one(name):
    (trained, policy), episodes = shipped(name), Episodes([paper_case("test", 0, 30, 5)], "coded")
    assert (trained.shape["field"], trained.shape["width"]) == (4, 64)
    for phase in range(41):
        for uavs in (np.arange(30), np.array([7])) if phase % 10 == 0 else ():
            graphs = observe(episodes.tables, phase, uavs)
            assert policy.network(graphs) == pytest.approx(logits_of(trained, graphs).numpy(force=True), abs=1e-3)
        episodes.follow(policy)


@pytest.mark.parametrize("field", [0, 1, 3])
def test_a_row_counts_only_within_the_receptive_field_of_its_own_graph(field):
    episodes = Episodes([paper_case("test", 0, 2, 1)], "bundle")
    graphs, policy = observe(episodes.tables, 0, np.arange(2)), GraphPolicy(field, False)
    chain = torch.rand(5, graphs.others.shape[1], requires_grad=True)
    odds = policy(torch.as_tensor(graphs.own), chain, torch.tensor([0, 2, 3, 4, 5]))
    of_own, of_other = (torch.autograd.grad(each, chain, retain_graph=True)[0] for each in odds)
    assert of_own.any(dim=1).tolist() == [depth < field for depth in range(5)]
    assert not of_other.any()


@SHIPPED
def test_ppo_sees_the_chances_that_were_flown_and_a_step_follows_the_advantage(name):
    (trained, policy), episodes = shipped(name), Episodes([paper_case("test", 0, 10, 3)], "bundle")
    decisions = roll_out(episodes, policy, advised=True).decisions
    batch = decisions.take(np.random.default_rng(0).permutation(len(decisions.own)))
    loss, moved = ppo_loss(trained, batch, np.where(batch.sent, 1.0, -1.0))
    assert moved == pytest.approx({"kl": 0, "clipped": 0}, abs=1e-6)
    loss.backward()
    torch.optim.SGD(trained.parameters(), 1e-4).step()
    assert (
        logits_of(trained, batch.graphs)[: len(batch.own)].sigmoid().mean() > torch.tensor(batch.odds).sigmoid().mean()
    )
    right, wrong = (imitation_loss(trained, batch, each) for each in (batch.added > 0, batch.added <= 0))
    assert right < wrong


def test_the_reward_is_the_papers():
    assert rewards(np.array([10, 10, 45]), np.array([15, 10, 50]), 50) == pytest.approx([0.1, -0.02, 1.1])
    assert advantages(np.array([0.0, 1.0]), np.array([0.99, 1.0]), 0.0) == pytest.approx([0, 0])


@pytest.mark.parametrize("answers", [True, False])
def test_the_environment_passes_the_api_test_and_repeats(answers):
    parallel_api_test(DisseminationEnv(5, 2, answers=answers), num_cycles=30)

    def episode(seed):
        env, log = DisseminationEnv(5, 2, "coded", answers=answers), []
        env.reset(seed=seed)
        while env.agents:
            seen, paid, ended, _, _ = env.step({each: 2 * (row == len(log) % 5) for row, each in enumerate(env.agents)})
            assert all(env.observation_space(each).contains(seen[each]) for each in seen)
            log.append((paid["uav_0"], seen["uav_0"]["others"].tolist()))
        assert all(ended.values())
        assert log[-1][0] > 1
        return log

    assert episode(1) == episode(1) != episode(2)


def test_a_stopped_run_resumes_to_the_same_weights(tmp_path):
    settings = Settings(imitation_rounds=1, ppo_rounds=1, episodes=2, field=1, width=8, varied=False)

    def stop(task, done, total):
        if done == 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run.train(settings, tmp_path / "stopped", progress=stop)
    for name in "stopped", "whole":
        run.train(settings, tmp_path / name)
    imitated, resumed, whole = (
        (tmp_path / path).read_bytes() for path in ("whole/imitated.onnx", "stopped/policy.onnx", "whole/policy.onnx")
    )
    assert imitated != resumed == whole
    assert b"meshflock" not in whole
    assert any((tmp_path / "whole" / run.CURVES).iterdir())
    with pytest.raises(InputError, match="episodes 2, not 3"):
        run.train(dataclasses.replace(settings, episodes=3), tmp_path / "whole")


def test_the_shipped_policy_runs_without_pytorch(tmp_path):
    (tmp_path / "line.csv").write_text("id,x,y,z\n1,0,0,50\n2,80,0,50\n3,160,0,50\n")
    script = "import sys; sys.modules['torch'] = None; from meshflock.cli.main import main; main()"
    command = "disseminate line.csv --holders 1,3 --range 100 --start cold".split()  # noqa: SIM905
    done = subprocess.run([sys.executable, "-c", script, *command], cwd=tmp_path, capture_output=True, text=True)
    assert "(gnn, coded)" in done.stdout, done.stderr
