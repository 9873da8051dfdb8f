from xml.etree.ElementTree import fromstring

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from needs import need_module

need_module("gz")

from meshflock.core.bundled import DEMO, WORLDS
from meshflock.core.errors import InputError
from meshflock.scenario.load import load_scenario
from meshflock_ros.gazebo.models import model_name
from meshflock_ros.gazebo.world_file import WorldFile
from ros.gazebo.flights import flying, scenario_of

YARD = """<sdf version="1.9"><world name="yard">
  <physics name="fine" type="ode">
    <max_step_size>0.0001</max_step_size><real_time_factor>0.01</real_time_factor>
  </physics>
  <physics name="coarse" type="ode" default="true"><max_step_size>0.5</max_step_size></physics>
  <gravity>0 0 -1.6</gravity>
  <include><uri>shed</uri></include>
</world></sdf>"""
SHED = """<sdf version="1.9"><model name="shed"><static>true</static><pose>20 0 0 0 0 0</pose><link name="link">
  <collision name="box"><geometry><box><size>10 10 30</size></box></geometry></collision>
</link></model></sdf>"""


def test_a_users_world_is_solid_whatever_its_physics_and_the_ids(tmp_path):
    (tmp_path / "shed").mkdir()
    (tmp_path / "shed" / "model.sdf").write_text(SHED)
    (tmp_path / "shed" / "model.config").write_text('<model><sdf version="1.9">model.sdf</sdf></model>')
    (tmp_path / "my yard.sdf").write_text(YARD)
    scenario = scenario_of({'"/><%= 1 %>': [0, 0, 10], "a::b é": [20, 0, 20]})
    with flying(scenario, tmp_path / "my yard.sdf") as plant:
        plant.command(np.array([0]), np.array([[40.0, 0, 10]]))
        plant.land(np.array([1]))
        plant.advance(6.0)
        assert plant.mishaps() == [(0, "hit something that kept it from its path")]
        assert plant.mishaps() == []
        assert plant.positions[0, 0] < 15
        assert plant.positions[1] == pytest.approx([20, 0, 15], abs=0.05)
    assert (tmp_path / "my yard.sdf").read_text() == YARD


def test_a_bundled_world_makes_room_below_zero():
    scenario = scenario_of([[0, 0, -20], [10, 0, 5]])
    with flying(scenario) as plant:
        plant.advance(2.0)
        assert plant.positions == pytest.approx(scenario.formation.positions, abs=0.01)


@pytest.mark.parametrize("name", ["field", "landslide", "relay"])
def test_a_scenarios_devices_and_walls_show_once_in_any_world(name):
    scenario, file = load_scenario(DEMO), WorldFile(name)
    file.show(scenario, scenario.formation.positions, gui=True)
    world = fromstring(file.text()).find("world")
    places = [pose.text.split()[:2] for pose in world.findall("model[@name='ground_devices']//pose")]
    assert (np.array(places, float) == scenario.devices.positions[:, :2]).all()
    (wall,) = world.findall("model[@name='radio_walls']//visual")
    assert wall.findtext("pose").split()[:2] == ["180.0", "97.5"]
    assert all(each.text.startswith(str(WORLDS)) for each in world.iter("albedo_map"))
    assert "http" not in file.text()


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("<sdf><world>", "cannot be read as SDF"),
        pytest.param("<a>" * 50_000 + "</a>" * 50_000, "more than 100 deep", id="deep"),
        pytest.param(" " * 10_000_001, "the limit is", id="large"),
        (SHED, "exactly one <world>"),
        ('<sdf><world name="w"><model name="uav_1"/></world></sdf>', "has a model named uav_1"),
    ],
)
def test_a_wrong_world_is_refused(tmp_path, text, problem):
    (tmp_path / "world.sdf").write_text(text)
    with (
        pytest.raises(InputError, match=problem),
        flying(scenario_of([[0, 0, 10], [9, 0, 10]]), tmp_path / "world.sdf"),
    ):
        pass


def test_a_misspelt_world_is_offered_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'landslide'"):
        WorldFile("landslid")


@given(st.sets(st.text("_5f-é:<a", min_size=1, max_size=5)))
def test_distinct_ids_get_distinct_plain_names(ids):
    names = set(map(model_name, ids))
    assert len(names) == len(ids)
    assert all(name.isascii() and name.replace("-", "_").isidentifier() for name in names)
