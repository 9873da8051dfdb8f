import json
import math
import subprocess
import sys

import numpy as np
import pytest

from healing.planning_cases import grid
from meshflock.core.errors import InputError
from meshflock.healing.api import heal
from meshflock.scenario.formation import Formation

LINE = Formation(("a", "7", "c"), grid(3, 1, 100))


def test_the_papers_setting_meets_the_lower_bound_exactly():
    result = json.loads(json.dumps(heal(LINE, [7], 120, margin_m=0, separation_m=0).as_json()))
    assert (result["steps"], result["lower_bound"], result["method"], result["repaired"]) == (40, 40, "direct", False)
    assert result["targets"] == {"a": pytest.approx([40, 0, 1]), "c": pytest.approx([160, 0, 1])}
    assert result["planning_s"] > 0


def test_the_default_margin_is_kept_and_steps_follow_the_speed():
    healing = heal(LINE, ["7"], 120, speed_m_s=2)
    assert (healing.ok, healing.reason, healing.steps, healing.lower_bound) == (True, None, 22, 22)
    assert math.dist(*healing.targets.values()) == pytest.approx(114)


@pytest.mark.parametrize("obstacles", [True, False])
def test_one_survivor_is_already_healed_and_none_is_refused(obstacles):
    healing = heal(LINE, ["a", "7"], 120, lost_are_obstacles=obstacles)
    assert (healing.ok, healing.steps, healing.lower_bound, healing.targets) == (True, 0, 0, {"c": [200, 0, 1]})
    with pytest.raises(InputError, match="every UAV is lost"):
        heal(LINE, ["a", "7", "c"], 120, lost_are_obstacles=obstacles)


def test_the_lost_are_passed_only_where_they_block_every_plan_and_may_have_fallen():
    tight = Formation(("a", "b", "c"), grid(3, 1, 0.5))
    blocked = heal(tight, ["b"], 0.6, lost_are_obstacles=True)
    assert not blocked.ok
    assert "separation of 0.5 m" in blocked.reason
    passing, roomy = heal(tight, ["b"], 0.6), heal(LINE, [7], 120)
    assert (passing.ok, passing.lost_avoided, roomy.ok, roomy.lost_avoided) == (True, False, True, True)
    assert math.dist(*passing.targets.values()) == pytest.approx(0.57)


def test_a_faster_uav_closes_more_of_the_gap_up_to_the_shorter_range():
    healing = heal(LINE, [7], 120, margin_m=0, own_speeds_m_s={"c": 4}, own_ranges_m={"a": 100})
    assert (healing.steps, healing.lower_bound) == (20, 20)
    assert healing.targets == {"a": pytest.approx([20, 0, 1]), "c": pytest.approx([120, 0, 1])}


@pytest.mark.parametrize("method", ["hero", "cen", "sidr", "morphica"])
def test_a_baseline_reports_where_it_first_connects(method):
    healing = heal(LINE, [7], 120, method=method, speed_m_s=2)
    assert (healing.ok, healing.steps, healing.plan.total_m) == (True, 22, pytest.approx(88))
    assert math.dist(*healing.targets.values()) == pytest.approx(112)


def test_a_baseline_that_crowds_uavs_is_not_ok():
    formation = Formation(tuple("abcde"), np.array([(0, 0, 1), (0, 6, 1), (200, 3, 1), (400, 0, 1), (400, 6, 1)]))
    crowded, rigid = (heal(formation, ["c"], 120, method=method) for method in ("cen", "sidr"))
    assert (crowded.ok, crowded.plan.connected, crowded.separation_kept, rigid.ok) == (False, True, False, True)
    assert "closer than the separation of 5 m" in crowded.reason


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"range_m": -1}, "range cannot be -1"),
        ({"range_m": math.nan}, "range cannot be nan"),
        ({"speed_m_s": 0}, "speed cannot be 0"),
        ({"speed_m_s": math.inf}, "speed cannot be inf"),
        ({"margin_m": -1}, "margin cannot be -1"),
        ({"margin_m": 120}, "leaves nothing of the range"),
        ({"separation_m": math.nan}, "separation cannot be nan"),
        ({"separation_m": 101}, "closer than the separation"),
        ({"lost": ["z"]}, "no id 'z'"),
        ({"lost": [7, "7"]}, "more than once"),
        ({"pinned": ["a", "a"]}, "as pinned more than once"),
        ({"own_speeds_m_s": {"a": 0}}, "speed of 'a' cannot be 0"),
        ({"own_ranges_m": {"z": 9}}, "no id 'z'"),
        ({"own_ranges_m": {"a": 9}, "margin_m": 9}, "leaves nothing of the range of 9 m"),
        ({"floor_m": 2}, "'a' starts .* below the floor"),
        ({"ceiling_m": 0}, "'a' starts .* above the ceiling"),
        ({"ceiling_m": math.nan}, "ceiling cannot be nan"),
        ({"fence": [(0, 0), (9, 9), (9, 0), (0, 9)]}, "crosses itself"),
        ({"fence": [(0, 0), (9, math.nan), (9, 0)]}, "not a place"),
        ({"fence": [(-9, -9), (9, -9), (0, 9)]}, "'c' starts .* outside the fence"),
        ({"no_fly": [[(-9, -9), (9, -9), (0, 9)]]}, "'a' starts .* inside no-fly zone 1"),
        ({"no_fly": [[(0, 0), (1, 1)]]}, "no-fly zone 1 encloses nothing"),
        ({"method": "sidr", "pinned": ["a"]}, "knows nothing of pinned"),
        ({"method": "sidr", "speed_m_s": 1e-4}, "Raise the speed"),
        ({"method": "direkt"}, "Did you mean 'direct'"),
        ({"formation": Formation(("7", "b"), np.array([[0, 0, 0], [1, math.nan, 0]]))}, "'b' .* not finite"),
    ],
)
def test_bad_input_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        heal(**{"formation": LINE, "lost": [7], "range_m": 120, **change})


def test_healing_imports_no_scenario_libraries():
    code = "import sys, meshflock.healing.api; print({'pydantic', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
