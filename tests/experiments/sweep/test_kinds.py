"""A case measures what the command of its name does."""

import pytest

from experiments.sweep.sweeping import line_of, written
from meshflock.dissemination.api import disseminate
from meshflock.experiments.healing.trials import Design, outcome_of
from meshflock.experiments.sweep.kinds.kind import kind_named
from meshflock.experiments.sweep.load import load_sweep
from meshflock.relay.api import relay
from meshflock.scenario.readers import read_formation


def measured(folder, text, seed):
    sweep = load_sweep(written(folder, text))
    return kind_named(sweep.kind).measure(sweep.variants[0].settings, seed, folder)


@pytest.fixture
def line(tmp_path):
    return read_formation(written(tmp_path, line_of(5), "line.csv"))


def test_a_drawn_healing_is_the_benchmarks_case(tmp_path):
    incident = Design([50], [], [], [40], 9, 9, 0).incident(50, "crater", 3)
    found = measured(tmp_path, "heal: {uavs: 50, damage: crater, lost_percent: 40, method: sidr}", 3)
    assert found.metrics["total_m"] == outcome_of("sidr", incident).total_m


@pytest.mark.parametrize("strike", ["lost: [2]", "lost_percent: 20"])
def test_a_gap_of_200_m_closes_in_40_steps(tmp_path, line, strike):
    found = measured(tmp_path, f"heal: {{formation: line.csv, {strike}}}", 0)
    assert (found.metrics["steps"], found.metrics["lower_bound"], found.missed) == (40, 40, None)


def test_a_dissemination_is_the_commands_and_a_split_swarm_has_no_slots(tmp_path, line):
    found = measured(tmp_path, "disseminate: {formation: line.csv, holders: [0, 4], range_m: 120, method: mst}", 2)
    assert found.metrics["slots"] == disseminate(line, [0, 4], 120, method="mst", seed=2).slots
    split = measured(tmp_path, "disseminate: {formation: line.csv, range_m: 90}", 0)
    assert (split.metrics, "5 clusters" in split.missed) == ({}, True)


def test_a_relay_is_the_commands(tmp_path):
    devices = read_formation(written(tmp_path, line_of(3, 8), "line.csv"))
    found = measured(tmp_path, "relay: {devices: line.csv, rounds: 3, planner: paper, split: half}", 5)
    assert found.metrics["accuracy"] == relay(devices, rounds=3, planner="paper", split="half", seed=5).accuracy
