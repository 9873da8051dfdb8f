"""What nodes and lock-step topics are called."""

import re

from meshflock.sim.lockstep import Batch

OUR_NODES = re.compile(r"radio|mobility|policy|station|devices|(swarm|relay)_\d+")


def batch_name(batch: Batch) -> str:
    """The name of the node that steps this batch."""
    first = batch.nodes.start
    names = {"uav": f"swarm_{first}", "relay": f"relay_{first}", "station": "station", "device": "devices"}
    return names[batch.role]


def lockstep_topics(token: str, batch: Batch) -> tuple[str, str]:
    """The topics of a batch's ticks and answers. The leading underscore hides them from ROS's listings."""
    prefix = f"/_lockstep_{token}/{batch_name(batch)}"
    return f"{prefix}/tick", f"{prefix}/answer"
