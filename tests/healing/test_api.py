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


@pytest.mark.parametrize(("lost", "targets"), [(["a", "7"], {"c": [200, 0, 1]}), (["a", "7", "c"], {})])
@pytest.mark.parametrize("obstacles", [True, False])
def test_one_survivor_or_none_is_already_healed(lost, targets, obstacles):
    healing = heal(LINE, lost, 120, lost_are_obstacles=obstacles)
    assert (healing.ok, healing.steps, healing.lower_bound, healing.targets) == (True, 0, 0, targets)


def test_the_lost_block_a_tight_line_only_while_they_are_obstacles():
    tight = Formation(("a", "b", "c"), grid(3, 1, 0.5))
    blocked = heal(tight, ["b"], 0.6)
    assert not blocked.ok
    assert "separation of 0.5 m" in blocked.reason
    assert heal(tight, ["b"], 0.6, lost_are_obstacles=False).ok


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
