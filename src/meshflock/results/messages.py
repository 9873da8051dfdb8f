"""The standard ROS 2 message types, as in Jazzy."""

from typing import Any

from rosbags.typesys import Stores, get_typestore

TYPES = get_typestore(Stores.ROS2_JAZZY)


def message_type(name: str) -> Any:
    return TYPES.types[name]


Time = message_type("builtin_interfaces/msg/Time")
LEVEL = 0.0, 0.0, 0.0, 1.0
"""As a quaternion."""


def encode(message: Any) -> bytes:
    return bytes(TYPES.serialize_cdr(message, message.__msgtype__))
