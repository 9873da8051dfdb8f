"""A user's own node: it sends a report over the mesh, and sends the UAV that receives it to have a look.

meshflock run mission.yaml --backend ros --real-time --set stay_s=120
python scout.py --ros-args -p use_sim_time:=true -p reporter:=1 -p scout:=6
"""

import json

import rclpy
from geometry_msgs.msg import Point
from meshflock_msgs.msg import File
from meshflock_msgs.srv import GoTo, Share
from nav_msgs.msg import Odometry
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node
from rclpy.wait_for_message import wait_for_message


def call(node, kind, name, /, **request):
    client = node.create_client(kind, name)
    client.wait_for_service()
    reply = client.call_async(kind.Request(**request))
    rclpy.spin_until_future_complete(node, reply)
    if not reply.result().success:
        raise SystemExit(f"{name} refused: {reply.result().message}")


def main():
    rclpy.init()
    node = Node("scout")
    any_type = ParameterDescriptor(dynamic_typing=True)
    reporter, scout = (str(node.declare_parameter(name, 0, any_type).value) for name in ("reporter", "scout"))
    inbox = []
    node.create_subscription(File, f"/uav_{scout}/received", inbox.append, 10)

    _, odometry = wait_for_message(Odometry, node, f"/uav_{scout}/odometry")
    place = odometry.pose.pose.position
    report = {"x": place.x, "y": place.y + 20, "z": place.z + 5}
    call(node, Share, f"/uav_{reporter}/share", name="sighting.json", data=json.dumps(report).encode())

    while not (files := [file for file in inbox if file.name == "sighting.json"]):
        rclpy.spin_once(node)
    sighting = json.loads(files[0].data.tobytes())
    call(node, GoTo, "/station/go_to", id=scout, place=Point(**sighting))
    print(f"UAV {scout} heard of a sighting from UAV {reporter}, and flies to {sighting}")


if __name__ == "__main__":
    main()
