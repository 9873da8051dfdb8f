import numpy as np
import pytest

from meshflock.core.graph import links
from meshflock.healing.inference import closure, infer_lost
from meshflock.healing.rollcall import RollCall
from meshflock.radio.timing import GroundTurns
from meshflock.scenario.damage import Arena, split_case


@pytest.mark.parametrize("damage", ["scattered", "crater"])
@pytest.mark.parametrize("seed", range(5))
def test_the_closure_is_exact_when_every_report_arrives(damage, seed):
    positions, lost = split_case(Arena.usual(100), damage, 50, seed, "tuning")
    pairs, neighbours = links(positions, 120.0).tolist(), {row: [] for row in range(100)}
    for first, second in pairs:
        neighbours[first].append(second)
        neighbours[second].append(first)
    reports = {row: [other for other in others if lost[other]] for row, others in neighbours.items() if not lost[row]}
    assert infer_lost(pairs, reports) == set(np.flatnonzero(lost).tolist())


def test_one_lost_report_lets_the_closure_run_through_the_living():
    pairs = np.array([(0, 1), (1, 2), (2, 3), (3, 4)])
    assert closure(pairs, np.arange(5) == 1, np.arange(5) == 0).tolist() == [False, True, True, True, True]
    assert infer_lost([("a", "b"), ("b", "c"), ("c", "d")], {"a": ["b"], "c": ["b"]}) == {"b"}


def calls_to_a_verdict(failure):
    random, rollcall, calls = np.random.default_rng(0), RollCall(20, patience=10**6), 0
    for phase in range(2, 10_000, 2):
        rollcall.judge(phase, np.zeros((0, 2), np.int64))
        if rollcall.lost.any():
            assert rollcall.lost.tolist() == [True] + [False] * 19
            rollcall.hear(phase, 0, ())
            assert not rollcall.lost.any()
            return calls
        for vehicle in rollcall.call(phase, np.full(20, phase < 200) | (np.arange(20) == 0), 20).tolist():
            if vehicle == 0 and phase >= 200:
                calls += 1
            elif random.random() >= failure:
                rollcall.hear(phase + 1, vehicle, ())
    pytest.fail("no verdict")


def test_a_verdict_takes_the_calls_that_the_measured_loss_demands():
    assert calls_to_a_verdict(0.0) <= 6
    assert 31 <= calls_to_a_verdict(0.51) <= 36  # 0.51 ** 31 is under one in a billion


def roll_call(vehicles, lost, failure, seed):
    """The turns until all the lost are known. Answers that share a slot are lost, and no verdict may be wrong."""
    random, rollcall, turns = np.random.default_rng(seed), RollCall(vehicles, patience=1), GroundTurns(20, 1, 1)
    for turn in range(1, 5000):
        rollcall.judge(2 * turn, np.zeros((0, 2), np.int64))
        assert not rollcall.lost[lost:].any()
        if rollcall.lost[:lost].all():
            return turn
        called = rollcall.call(2 * turn, np.zeros(vehicles, bool), turns.slots).tolist()
        slots = turns.answering(called)
        assert list(slots) == called
        answers = {row: slot for row, slot in slots.items() if row >= lost and random.random() >= failure}
        for row, slot in answers.items():
            if list(answers.values()).count(slot) == 1:
                rollcall.hear(2 * turn + 1, row, ())
        for row in range(lost, vehicles):  # Those that were not called need not be suspected for their silence.
            if row not in slots and random.random() < 0.5:
                rollcall.hear(2 * turn + 1, row, ())
    pytest.fail("no verdict")


@pytest.mark.parametrize(("failure", "calls"), [(0.1, 9), (0.5, 30)])
def test_a_great_loss_is_settled_sooner_than_a_slot_for_each_call_allows(failure, calls):
    assert roll_call(260, 200, failure, seed=0) < 200 * calls / 20
