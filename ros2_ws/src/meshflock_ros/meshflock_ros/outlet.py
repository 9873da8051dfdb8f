"""Topics that gather what changes in each phase and publish it when the pace allows."""

from collections.abc import Callable
from typing import Any

from meshflock_msgs import msg
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from meshflock_ros.graph import LATCHED


class Latest:
    """A value of which only the newest matters. Its message is built only when it is published."""

    def __init__(self, node: Node, message_type: type, topic: str, build: Callable[[float, Any], Any]) -> None:
        self._publisher = node.create_publisher(message_type, topic, LATCHED)
        self._build = build
        self._value: Any = None
        self._changed_s: float | None = None

    def note(self, time_s: float, value: Any) -> None:
        if value != self._value:
            self._value, self._changed_s = value, time_s

    def publish(self) -> None:
        if self._changed_s is not None:
            self._publisher.publish(self._build(self._changed_s, self._value))
            self._changed_s = None


class EventLog:
    """Every event, several to a message if need be."""

    def __init__(self, node: Node, topic: str) -> None:
        kept = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._publisher = node.create_publisher(msg.Events, topic, kept)
        self._waiting: list[msg.Event] = []

    def note(self, event: msg.Event) -> None:
        self._waiting.append(event)

    def publish(self) -> None:
        if self._waiting:
            self._publisher.publish(msg.Events(events=self._waiting))
            self._waiting = []
