from needs import need_module

need_module("rclpy")

from meshflock_ros.domain import reserve_domain
from meshflock_ros.options import Options


def test_runs_at_once_get_domains_of_their_own():
    with reserve_domain(Options()) as first, reserve_domain(Options()) as second:
        assert first.id != second.id
        assert first.namespace == second.namespace == ""


def test_a_domain_is_free_again_after_its_run():
    with reserve_domain(Options()) as first:
        pass
    with reserve_domain(Options(ROS_DOMAIN_ID=first.id)) as second:
        assert (second.id, second.namespace) == (first.id, "")
