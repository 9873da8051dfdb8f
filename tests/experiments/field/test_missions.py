"""A slice of `meshflock bench faults`."""

import os
import subprocess
import sys

import pytest

from meshflock.deploy.field.helm import Helm
from meshflock.experiments.field.missions import fly_field_mission


@pytest.mark.parametrize("seed", [*range(9), 13])  # In 13, UAVs are pinned while they restart.
def test_the_deployed_nodes_stay_safe_and_meet_their_goals(seed):
    assert fly_field_mission(seed).failure is None


def test_a_seed_replays_exactly_in_another_process():
    code = "from meshflock.experiments.field.missions import *; print(repr(fly_field_mission(4)))"
    other = subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": "1"}, text=True)
    assert other.strip() == repr(fly_field_mission(4))


def test_a_vehicle_that_strays_is_noticed(monkeypatch):
    monkeypatch.setattr(Helm, "fly", lambda helm, now, *_, **__: helm._airframe.fly_to(now, (0.0, 0.0, 14.0)))
    assert "separation" in fly_field_mission(0).failure
