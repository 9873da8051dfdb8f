"""One process's nodes in the ROS graph."""

import contextlib
import time

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.context import Context
from rclpy.experimental.events_executor import EventsExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile

from meshflock_ros.domain import Domain
from meshflock_ros.loopback import confined

_SPIN_S = 0.1
"""The longest wait for a message before a process looks up, for a signal or a death."""

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
"""Reliable, and a subscriber that is discovered late still gets the last message."""


class Graph:
    """A context of its own: unlike `rclpy.init`, it installs no signal handler and leaves the caller's ROS alone."""

    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        self._context = Context()
        self._nodes: list[Node] = []
        with confined(domain.network):
            self._context.init(["--ros-args", "--disable-external-lib-logs"], domain_id=domain.id)
        # The default executor rebuilds its wait set over every node for each message.
        self._executor = EventsExecutor(context=self._context)

    def add_node(self, name: str, namespace: str = "", **parameters: str | float) -> Node:
        """A node with read-only parameters, and few endpoints besides: every process must discover each one."""
        # It is the first node that opens DDS's sockets.
        with contextlib.nullcontext() if self._nodes else confined(self.domain.network):
            node = Node(
                name,
                context=self._context,
                namespace=f"{self.domain.namespace}/{namespace}".rstrip("/"),
                enable_rosout=False,
                parameter_overrides=[
                    Parameter("start_type_description_service", value=False),
                    Parameter("use_sim_time", value=True),
                ],
            )
            # Ticks bring the time, and /clock in each of hundreds of nodes would take a core.
            for clock in list(node.subscriptions):
                node.destroy_subscription(clock)
            self._nodes.append(node)
        for key, value in parameters.items():
            node.declare_parameter(key, value, ParameterDescriptor(read_only=True))
        self._executor.add_node(node)
        return node

    def spin_once(self) -> float:
        """Handle at most one message. Returns the seconds taken, less any for which the user suspended the process."""
        started = time.monotonic()
        self._executor.spin_once(_SPIN_S)
        return min(time.monotonic() - started, _SPIN_S)

    def close(self) -> None:
        self._executor.shutdown()
        for node in self._nodes:
            node.destroy_node()
        self._context.shutdown()
        self._context.destroy()
