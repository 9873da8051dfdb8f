import pytest

from needs import need_module

need_module("gz")

from meshflock.core.errors import InputError
from meshflock_ros.gazebo.airframe import Airframe
from ros.gazebo.flights import scenario_of


@pytest.mark.parametrize(("apart_m", "swarm", "span_m"), [(50, {}, 0.5), (1, {}, 0.25), (1, {"separation_m": 0}, 0.25)])
def test_the_quadrotor_shrinks_to_fit_between_its_neighbours(apart_m, swarm, span_m):
    assert Airframe.of(scenario_of([[0, 0, 9], [apart_m, 0, 9]], swarm)).span_m == span_m


@pytest.mark.parametrize(
    ("swarm", "cure"), [({"speed_m_s": 30}, "Lower speed"), ({"separation_m": 0.1}, "Raise swarm")]
)
def test_what_no_quadrotor_can_fly_is_refused(swarm, cure):
    with pytest.raises(InputError, match=cure):
        Airframe.of(scenario_of([[0, 0, 9], [9, 0, 9]], swarm))
