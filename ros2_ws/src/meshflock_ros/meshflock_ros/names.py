"""What nodes, namespaces and lock-step topics are called."""

import re

from meshflock.sim.lockstep import Batch


def batch_name(batch: Batch) -> str:
    """The name of the node that steps this batch."""
    first = batch.nodes.start
    names = {"uav": f"swarm_{first}", "relay": f"relay_{first}", "station": "station", "device": "devices"}
    return names[batch.role]


def vehicle_namespace(row: int, vehicle_id: str) -> str:
    """`uav_ID`. An id that ROS would refuse is cut down to what it accepts, and told from others by its row."""
    accepted = "_".join(re.findall("[A-Za-z0-9]+", vehicle_id))
    return f"uav_{accepted}" if accepted == vehicle_id else f"uav{row}_{accepted}".rstrip("_")


def lockstep_topics(token: str, batch: Batch) -> tuple[str, str]:
    """The topics of a batch's ticks and answers. The leading underscore hides them from ROS's listings."""
    prefix = f"/_lockstep_{token}/{batch_name(batch)}"
    return f"{prefix}/tick", f"{prefix}/answer"
