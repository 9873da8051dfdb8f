"""`python -m meshflock_ros.round_trip` prints the seconds that an empty message takes to another process and back.

`meshflock bench` holds lock step against it.
"""

import multiprocessing
import time
from contextlib import closing

from meshflock.core.errors import BackendError
from meshflock.core.processes import die_with_parent
from meshflock_ros.domain import Domain, reserve_domain
from meshflock_ros.loopback import confined
from meshflock_ros.options import read_options

_TRIPS = 2000


def _bounce(domain: Domain, hears: str, says: str, timeout_s: float) -> float:
    """Answer each message. Returns the mean time between two."""
    die_with_parent()
    with confined(domain.network):
        from rclpy.duration import Duration
        from std_msgs.msg import Empty

        from meshflock_ros.graph import LATCHED, Graph
    heard_at: list[float] = []
    with closing(Graph(domain)) as graph:
        node = graph.add_node(says)
        publisher = node.create_publisher(Empty, f"{says}_{domain.token}", LATCHED)

        def answer(message: Empty) -> None:
            heard_at.append(time.perf_counter())
            publisher.publish(message)

        node.create_subscription(Empty, f"{hears}_{domain.token}", answer, LATCHED)
        if says == "ping":
            publisher.publish(Empty())
        while len(heard_at) <= _TRIPS:
            if (timeout_s := timeout_s - graph.spin_once()) < 0:
                raise BackendError("the other process did not answer.")
        publisher.wait_for_all_acked(Duration(seconds=1))
    return (heard_at[-1] - heard_at[0]) / _TRIPS


def main() -> None:
    options = read_options()
    with reserve_domain(options) as domain:
        arguments = domain, "ping", "pong", options.timeout_s
        multiprocessing.get_context("spawn").Process(target=_bounce, args=arguments, daemon=True).start()
        print(_bounce(domain, "pong", "ping", options.timeout_s))


if __name__ == "__main__":
    main()
