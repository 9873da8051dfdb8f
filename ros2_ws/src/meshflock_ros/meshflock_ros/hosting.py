"""The work of a process that hosts agents."""

import contextlib
import math
import signal
import threading

from meshflock.core.errors import BackendError
from meshflock_ros.assignment import Assignment
from meshflock_ros.batch import BatchNodes
from meshflock_ros.graph import Graph


def host(assignment: Assignment, timeout_s: float = math.inf) -> None:
    """Answer ticks until the run ends or SIGTERM comes, then publish what is still waiting and leave the graph.

    Raises BackendError if no tick comes for `timeout_s`.
    """
    ended, waited_s, ticks = threading.Event(), 0.0, 0
    with contextlib.closing(Graph(assignment.domain, assignment.hurried)) as graph:
        hosted = [BatchNodes(graph, assignment, batch, ended.set) for batch in assignment.batches]
        signal.signal(signal.SIGTERM, lambda *_: ended.set())
        while not ended.is_set():
            waited_s += graph.spin_once()
            if ticks != hosted[0].ticks:
                waited_s, ticks = 0.0, hosted[0].ticks
            if waited_s > timeout_s:
                raise BackendError(
                    f"the run {'went silent' if ticks else 'was not found'} for {timeout_s:g} s. It needs this UAV in "
                    "--remote, and the same ROS_DOMAIN_ID, scenario, back end and seed."
                )
        for nodes in hosted:
            nodes.publish_changes()
