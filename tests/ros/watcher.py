"""A user's own node. It prints what it hears, one JSON list to a line: the topic, the stamp and the value."""

import json

import rclpy
from geometry_msgs.msg import PointStamped
from meshflock_msgs.msg import Events, Progress
from nav_msgs.msg import Odometry
from rclpy.parameter_client import AsyncParameterClient
from rosgraph_msgs.msg import Clock


def seconds(stamp):
    return stamp.sec + stamp.nanosec / 1e9


def xyz(point):
    return [point.x, point.y, point.z]


ROWS = {
    Odometry: lambda m: [(seconds(m.header.stamp), xyz(m.pose.pose.position) + xyz(m.twist.twist.linear))],
    PointStamped: lambda m: [(seconds(m.header.stamp), xyz(m.point))],
    Progress: lambda m: [(seconds(m.stamp), m.packets)],
    Events: lambda m: [(seconds(each.stamp), [each.kind, json.loads(each.detail)]) for each in m.events],
    Clock: lambda m: [(seconds(m.clock), None)],
}
VEHICLE = {"odometry": Odometry, "setpoint": PointStamped, "progress": Progress, "events": Events}
TOPICS = {f"/{vehicle}/{name}": kind for vehicle in ("uav_5", "uav3") for name, kind in VEHICLE.items()}

rclpy.init()
node = rclpy.create_node("watcher")


def subscribe(topic, kind):
    def show(message):
        for time_s, value in ROWS[kind](message):
            print(json.dumps([topic, time_s, value]), flush=True)

    node.create_subscription(kind, topic, show, 1000)


for topic, kind in (TOPICS | {"/station/events": Events, "/clock": Clock}).items():
    subscribe(topic, kind)
# The reply comes only once the swarm's process has discovered this client, which was made after the subscriptions.
parameters = AsyncParameterClient(node, "/uav3/mobility")
parameters.wait_for_services()
reply = parameters.get_parameters(["id", "speed_m_s"])
rclpy.spin_until_future_complete(node, reply)
vehicle_id, speed = reply.result().values
print(json.dumps(["parameters", 0, [vehicle_id.string_value, speed.double_value]]), flush=True)
rclpy.spin(node)
