"""One process's nodes in the ROS graph."""

import contextlib
import time
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.context import Context
from rclpy.experimental.events_executor import EventsExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.parameter_service import ParameterService
from rclpy.qos import DurabilityPolicy, QoSProfile

from meshflock_ros.domain import Domain
from meshflock_ros.loopback import confined
from meshflock_ros.names import OUR_NODES

_SPIN_S = 0.1
"""The longest wait for a message before a process looks up, for a signal or a death."""
_SETUP_SHARE = 0.4
"""Of a process's time, for starting parameter services while the mission is under way."""
_LOOK_S = 0.25
"""Between two looks for a node that is not of a run."""

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
"""Reliable, and a subscriber that is discovered late still gets the last message."""


class _TickedNode(Node):
    """Ticks bring simulated time, so it leaves out /clock, which in hundreds of nodes would take a core."""

    def create_subscription(self, *arguments: Any, **options: Any) -> Any:
        return None if arguments[1] == "/clock" else super().create_subscription(*arguments, **options)


class Graph:
    """A context of its own: unlike `rclpy.init`, it installs no signal handler and leaves the caller's ROS alone."""

    def __init__(self, domain: Domain, hurried: bool = False) -> None:
        """If `hurried`, parameter services wait until there is somebody to call them."""
        self.domain, self._hurried = domain, hurried
        self._context = Context()
        self._nodes: list[Node] = []
        self._served, self._next_served_at = 0, 0.0
        with confined(domain.network):
            self._context.init(["--ros-args", "--disable-external-lib-logs"], domain_id=domain.id)
        # The default executor rebuilds its wait set over every node for each message.
        self._executor = EventsExecutor(context=self._context)

    def add_node(self, name: str, namespace: str = "", **parameters: str | float) -> Node:
        """A node with read-only parameters, and few endpoints besides: every process must discover each one."""
        # It is the first node that opens DDS's sockets.
        with contextlib.nullcontext() if self._nodes else confined(self.domain.network):
            node = _TickedNode(
                name,
                context=self._context,
                namespace=f"{self.domain.namespace}/{namespace}".rstrip("/"),
                enable_rosout=False,
                start_parameter_services=False,
                parameter_overrides=[
                    Parameter("start_type_description_service", value=False),
                    Parameter("use_sim_time", value=True),
                ],
            )
            self._nodes.append(node)
        for key, value in parameters.items():
            node.declare_parameter(key, value, ParameterDescriptor(read_only=True))
        self._executor.add_node(node)
        return node

    def spin_once(self) -> float:
        """Handle at most one message. Returns the seconds taken, less any for which the user suspended the process."""
        started = time.monotonic()
        if self._served < len(self._nodes) and started >= self._next_served_at:
            if self._hurried and all(map(OUR_NODES.fullmatch, self._nodes[0].get_node_names())):
                self._next_served_at = started + _LOOK_S
            else:
                self._serve_parameters()
        self._executor.spin_once(_SPIN_S)
        return min(time.monotonic() - started, _SPIN_S)

    def _serve_parameters(self) -> None:
        """Of one more node. Each new endpoint costs more than the last, so a swarm's would double its start-up."""
        started = time.monotonic()
        ParameterService(self._nodes[self._served])
        self._served, self._next_served_at = self._served + 1, started + (time.monotonic() - started) / _SETUP_SHARE

    def close(self) -> None:
        self._executor.shutdown()
        for node in self._nodes:
            node.destroy_node()
        self._context.shutdown()
        self._context.destroy()
