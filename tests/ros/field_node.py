"""A user's node on a deployed station: prints what it was told and what it saw."""

import json

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Point
from meshflock_msgs.srv import GoTo, Share
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage

rclpy.init()
node, places, files = rclpy.create_node("user"), {}, {}


def call(kind, name, /, **fields):
    client = node.create_client(kind, name)
    while client.wait_for_service():
        rclpy.spin_until_future_complete(node, future := client.call_async(kind.Request(**fields)), timeout_sec=10)
        if answer := future.result():
            node.destroy_client(client)
            return answer


def until(condition):
    while not condition():
        rclpy.spin_until_future_complete(node, rclpy.Future(), timeout_sec=0.2)


def see_places(message):
    for each in message.transforms:
        places[each.child_frame_id] = [getattr(each.transform.translation, axis) for axis in "xyz"]


def see_files(message):
    files.update(
        {each.hardware_id: pair.value for each in message.status for pair in each.values if pair.key == "files"}
    )


node.create_subscription(TFMessage, "/tf", see_places, 10)
node.create_subscription(DiagnosticArray, "/diagnostics", see_files, 10)
move = {"id": "0", "place": Point(x=-5.0, z=30.0)}
refusal = call(GoTo, "/station/go_to", **move).message
call(Share, "/uav_0/share", name="note", data=b"hello")
until(lambda: call(Trigger, "/station/start").success)
until(lambda: files.get("1") == "1")
until(lambda: call(GoTo, "/station/go_to", **move).success)
until(lambda: places["uav_0/base_link"][0] < -4.999)
print(json.dumps({"refusal": refusal, "place": places["uav_0/base_link"]}))
