import shutil
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest

from healing.planning_cases import assert_heals, assert_safe, grid, parts, problem_of
from meshflock.core import plugins
from meshflock.core.bundled import MODELS
from meshflock.core.errors import InputError
from meshflock.healing import direct
from meshflock.healing.addiff.library import NETWORK, STARTS
from meshflock.healing.addiff.planner import LIBRARY_VARIABLE, AdDiffGT, from_scratch, meta_adapted
from meshflock.healing.addiff.schedule import Schedule
from meshflock.healing.planning import checked_plan
from meshflock.healing.problem import LearnedPlanner
from meshflock.scenario.damage import Arena, split_case

adapts = pytest.mark.skipif(find_spec("torch_geometric") is None, reason="adapting needs the train extra")


def mission(seed, damage="scattered", arena=Arena.usual(200), losses=100, **rules):  # noqa: B008
    positions, lost = split_case(arena, damage, losses, 1000 + seed, "tuning")
    return problem_of(positions, np.flatnonzero(lost), 120.0, 6.0, arena.separation_m, step=0.01, **rules)


def own_plan(problem, planner=meta_adapted):
    plan = checked_plan(problem, planner(problem), "addiff-gt")
    assert not plan.repaired
    assert plan.margin_kept
    return plan


def test_both_starts_are_installed_as_learned_planners():
    installed = [plugins.load("healing_planners", name) for name in ("addiff-gt", "addiff-gt-scratch")]
    assert installed == [meta_adapted, from_scratch]
    assert all(isinstance(planner, LearnedPlanner) for planner in installed)


@adapts
@pytest.mark.parametrize("planner", [meta_adapted, from_scratch])
@pytest.mark.parametrize("damage", ["scattered", "crater"])
def test_the_network_itself_heals_near_the_bound(planner, damage, monkeypatch):
    monkeypatch.delattr(direct, "plan")
    plans = []
    for seed, losses in enumerate((50, 100, 150)):
        problem = mission(seed, damage, losses=losses)
        plans.append(own_plan(problem, planner))
        assert_heals(problem, plans[-1].targets)
    assert sum(plan.longest_m for plan in plans) < 1.3 * sum(plan.lower_bound_m for plan in plans)


AWKWARD = {
    "two survivors": lambda: problem_of(grid(3, 1, 100.0), [1], margin=6.0, separation=5.0, step=0.01),
    "a small tight grid": lambda: problem_of(grid(7, 7, 0.5), range(21, 28), 0.8, 0.04, 0.25, step=0.01),
    "flat, with no room above": lambda: mission(0, arena=Arena(200, 1000.0, 0.0), ceiling_m=0.0),
    "a separation that binds": lambda: mission(1, arena=Arena(200, 1000.0, separation_m=40.0)),
    "pins": lambda: mission(2, pinned=range(0, 200, 5)),
    "a fence and a ceiling": lambda: mission(3, ceiling_m=100.0, fence=((0, 0), (1000, 0), (1000, 1000), (0, 1000))),
    "a sparse remnant": lambda: mission(4, arena=Arena.usual(400), losses=372),
    "far from the origin": lambda: problem_of(grid(5, 5, 100.0) + 9e5, range(10, 15), separation=5.0),
}


@adapts
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_swarms_need_no_repair(name):
    problem = AWKWARD[name]()
    assert_heals(problem, own_plan(problem).targets)


@adapts
def test_legs_go_round_a_no_fly_zone():
    zone = ((10, -40), (30, -40), (30, 3), (10, 3))
    plan = own_plan(problem_of(grid(3, 1, 100.0), [1], no_fly=(zone,)))
    assert plan.targets[0, 0] <= 10 or plan.targets[0, 1] / plan.targets[0, 0] >= 0.3


@adapts
def test_the_faster_uav_flies_further_and_the_shorter_range_counts():
    problem = problem_of(grid(3, 1, 100.0), [1], np.array([150.0, 150, 100]))
    plan = own_plan(replace(problem, speeds_m_s=np.array([4.0, 1, 1])))
    assert plan.targets[[0, 2], 0] == pytest.approx([80, 180], abs=5)


@adapts
def test_links_hold_when_another_cpu_gets_every_leg_two_centimetres_wrong():
    problem = mission(5)
    targets = meta_adapted(problem)
    moving = (targets != problem.positions).any(axis=1, keepdims=True)
    assert 0 < moving.sum() < 80
    for errors in np.random.default_rng(0).choice([-0.02, 0.02], (10, *targets.shape)):
        assert len(parts((targets + errors * moving)[~problem.lost], problem.goal_m)) == 1


@adapts
def test_adapting_repeats_exactly_and_leaves_pytorch_as_it_was():
    import torch

    problem, threads, draws = mission(6), torch.get_num_threads(), torch.get_rng_state()
    first = meta_adapted.adapt(problem)
    assert torch.equal(torch.get_rng_state(), draws)
    torch.set_num_threads(threads + 1)
    with torch.no_grad():
        assert meta_adapted.adapt(problem) == first
    assert torch.get_num_threads() == threads + 1
    torch.set_num_threads(threads)


@adapts
def test_an_impossible_problem_ends_with_a_safe_plan():
    problem = problem_of(grid(3, 1, 200.0), [1], separation=150.0)
    assert_safe(problem, AdDiffGT(schedule=Schedule(2e-3, 5, 20, 2))(problem))


@pytest.mark.parametrize(
    ("lost", "pinned"), [([], []), ([0, 1], []), ([0, 1, 2], []), ([1], [0, 2])], ids=["whole", "one", "none", "pinned"]
)
def test_with_nothing_to_do_nobody_moves(lost, pinned):
    problem = problem_of(grid(3, 1, 100.0), lost, pinned=pinned)
    assert np.array_equal(meta_adapted(problem), problem.positions)
    with pytest.raises(ValueError, match="weights"):
        meta_adapted.infer(problem, b"")


@adapts
def test_a_uav_without_pytorch_derives_the_stations_plan(tmp_path):
    problem = problem_of(grid(3, 1, 100.0), [1])
    (tmp_path / "weights").write_bytes(weights := meta_adapted.adapt(problem))
    script = """
import pathlib, sys
sys.modules["torch"] = None
import numpy as np
from meshflock.core import plugins
from meshflock.healing.problem import Problem
from meshflock.safety.checker import Rules
positions, lost = np.array([[0.0, 0, 1], [100, 0, 1], [200, 0, 1]]), np.array([False, True, False])
problem = Problem(positions, lost, np.zeros_like(lost), 120.0, 0.0, Rules(0.0, 1.0, np.inf))
np.save("targets", plugins.load("healing_planners", "addiff-gt").infer(problem, pathlib.Path("weights").read_bytes()))
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert np.array_equal(np.load(tmp_path / "targets.npy"), meta_adapted.infer(problem, weights))


def test_each_count_has_its_bands_start():
    starts = [meta_adapted.library.start(count).tobytes() for count in (2, 12, 13, 36, 81, 201, 451, 1000, 5000)]
    assert [starts.index(start) for start in starts] == [0, 0, 2, 3, 4, 5, 6, 6, 6]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (STARTS, None, "cannot read"),
        (NETWORK, None, "cannot read"),
        (STARTS, b"x", "damaged"),
        (NETWORK, b"x", "belong"),
    ],
)
def test_a_broken_library_is_named(name, content, message, tmp_path, monkeypatch):
    folder = shutil.copytree(MODELS / "addiff-gt", tmp_path / "mine")
    (folder / name).unlink()
    if content:
        (folder / name).write_bytes(content)
    monkeypatch.setenv(LIBRARY_VARIABLE, str(folder))
    with pytest.raises(InputError, match=message) as error:
        meta_adapted(problem_of(grid(3, 1, 100.0), [1]))
    assert str(folder / name) in str(error.value)
