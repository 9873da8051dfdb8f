"""What a vehicle is called in ROS, live and in a recording."""

import re

WORLD_FRAME = "map"


def vehicle_namespace(row: int, vehicle_id: str) -> str:
    """`uav_ID`. An id that ROS would refuse is cut down to what it accepts, and told from others by its row."""
    accepted = "_".join(re.findall("[A-Za-z0-9]+", vehicle_id))
    return f"uav_{accepted}" if accepted == vehicle_id else f"uav{row}_{accepted}".rstrip("_")


def body_frame(row: int, vehicle_id: str) -> str:
    return f"{vehicle_namespace(row, vehicle_id)}/base_link"
