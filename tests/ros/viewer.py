"""Subscribes as RViz would with this configuration, and prints each frame and marker that it gets as a JSON list."""

import json
import sys
from pathlib import Path

import rclpy
import yaml
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray


def show_markers(topic):
    def show(message):
        drawn = [each for each in message.markers if each.action == Marker.ADD]
        shapes = {each.ns: [each.header.frame_id, len(each.points), len(each.colors)] for each in drawn}
        print(json.dumps([topic, shapes]), flush=True)

    return show


def show_frames(message):
    for each in message.transforms:
        print(json.dumps([each.child_frame_id, each.header.frame_id]), flush=True)


rclpy.init()
node = rclpy.create_node("viewer")
node.create_subscription(TFMessage, "/tf", show_frames, 100)
for display in yaml.safe_load(Path(sys.argv[1]).read_text())["Visualization Manager"]["Displays"]:
    if display["Class"] == "rviz_default_plugins/MarkerArray":
        topic = display["Topic"]
        quality = QoSProfile(
            depth=topic["Depth"],
            reliability=ReliabilityPolicy[topic["Reliability Policy"].upper()],
            durability=DurabilityPolicy[topic["Durability Policy"].upper()],
        )
        node.create_subscription(MarkerArray, topic["Value"], show_markers(topic["Value"]), quality)
rclpy.spin(node)
