"""An operator's node. It prints one JSON object with what the services replied and what it saw."""

import json

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Point
from meshflock_msgs.srv import Destroy, GoTo, Share
from rclpy.parameter_client import AsyncParameterClient
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage

rclpy.init()
node, seen, frames, health = rclpy.create_node("operator"), {}, {}, {}
node.create_subscription(TFMessage, "/tf", lambda m: frames.update({t.child_frame_id: t for t in m.transforms}), 100)
node.create_subscription(
    DiagnosticArray, "/diagnostics", lambda m: health.update({s.name: s.message for s in m.status}), 10
)


def answer(future):
    rclpy.spin_until_future_complete(node, future)
    return future.result()


def call(label, kind, name, /, **request):
    client = node.create_client(kind, name)
    client.wait_for_service()
    reply = answer(client.call_async(kind.Request(**request)))
    seen[label] = reply.success or reply.message


def until(condition):
    while not condition():
        rclpy.spin_once(node)


parameters = AsyncParameterClient(node, "/uav_6/policy")
parameters.wait_for_services()
seen["use_sim_time"] = answer(parameters.get_parameters(["use_sim_time"])).values[0].bool_value
until(lambda: "uav_6/base_link" in frames and abs(frames["uav_6/base_link"].transform.translation.z - 35) < 0.01)
seen["parent"] = frames["uav_6/base_link"].header.frame_id

call("hold", Trigger, "/station/hold")
call("unknown", Destroy, "/radio/destroy", ids=["55"])
call("destroy", Destroy, "/radio/destroy", ids=["5"])
until(lambda: health.get("meshflock: network") == "2 clusters")
seen["destroyed"] = health["meshflock: vehicle 5"]
call("escape", Share, "/uav_1/share", name="../x")
call("unsafe", GoTo, "/station/go_to", id="1", place=Point(z=900.0))
call("resume", Trigger, "/station/resume")
until(lambda: health["meshflock: network"] == "1 cluster")
call("land", Trigger, "/station/land")
print(json.dumps(seen))
