"""The standard ROS 2 message types, as in Jazzy."""

from typing import Any

from rosbags.typesys import Stores, get_typestore

TYPES = get_typestore(Stores.ROS2_JAZZY)


def message_type(name: str) -> Any:
    return TYPES.types[name]


Time = message_type("builtin_interfaces/msg/Time")
Header = message_type("std_msgs/msg/Header")
Vector3 = message_type("geometry_msgs/msg/Vector3")
LEVEL = message_type("geometry_msgs/msg/Quaternion")(0.0, 0.0, 0.0, 1.0)


def encode(message: Any) -> bytes:
    return bytes(TYPES.serialize_cdr(message, message.__msgtype__))
