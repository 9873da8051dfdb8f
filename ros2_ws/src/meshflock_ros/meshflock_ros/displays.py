"""What the radio node shows of the truth."""

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node

from meshflock.results.recording import Recording
from meshflock_ros.diagnostics import diagnostics
from meshflock_ros.pace import Pace


class Displays:
    def __init__(self, node: Node, recording: Recording) -> None:
        self._recording = recording
        self._diagnostics = node.create_publisher(DiagnosticArray, "diagnostics", 10)
        self._diagnostics_pace = Pace(1.0)

    def show(self) -> None:
        """After each sample."""
        if self._diagnostics.get_subscription_count() and self._diagnostics_pace.due(self._recording.samples[-1].t):
            self._diagnostics.publish(diagnostics(self._recording))
