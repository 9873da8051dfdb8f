import pytest

from meshflock.core.errors import InputError
from needs import need_module

need_module("rclpy")

from meshflock_ros.options import read_options


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("ROS_DOMAIN_ID", "233"),
        ("MESHFLOCK_ROS_NETWORK", "perhaps"),
        ("MESHFLOCK_ROS_SWARM_PROCESSES", "0"),
        ("MESHFLOCK_ROS_TIMEOUT_S", "nan"),
    ],
)
def test_a_bad_variable_is_named(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=f"{name} is '{value}'"):
        read_options()
