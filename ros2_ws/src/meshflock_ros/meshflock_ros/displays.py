"""What the radio node shows of the truth."""

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.msg import Log
from rclpy.node import Node
from std_msgs.msg import Float64
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from meshflock.results.bag import TOPICS, Feed
from meshflock.results.recording import Recording
from meshflock_ros.diagnostics import diagnostics
from meshflock_ros.pace import Pace

_TYPES = {kind.__name__: kind for kind in (Float64, Log, MarkerArray, TFMessage)}


class Displays:
    def __init__(self, node: Node, recording: Recording) -> None:
        self._recording = recording
        self._diagnostics = node.create_publisher(DiagnosticArray, "diagnostics", 10)
        self._diagnostics_pace = Pace(1.0)
        self._feed, self._feed_pace = Feed(recording.scenario), Pace()
        self._publishers = {
            topic: node.create_publisher(_TYPES[kind.rpartition("/")[2]], topic.lstrip("/"), 10)
            for topic, kind in TOPICS.items()
        }

    def show(self) -> None:
        """After each sample. Nothing is drawn while nobody watches."""
        now_s = self._recording.samples[-1].t
        if self._diagnostics.get_subscription_count() and self._diagnostics_pace.due(now_s):
            self._diagnostics.publish(diagnostics(self._recording))
        if any(each.get_subscription_count() for each in self._publishers.values()) and self._feed_pace.due(now_s):
            for entry in self._feed.news(self._recording):
                self._publishers[entry.topic].publish(entry.data)
