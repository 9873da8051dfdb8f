"""The work of a child process."""

import contextlib
import signal
import threading

from meshflock_ros.assignment import Assignment
from meshflock_ros.batch import BatchNodes
from meshflock_ros.graph import Graph


def host(assignment: Assignment) -> None:
    """Answer ticks until SIGTERM, then publish what is still waiting and leave the graph."""
    ended = threading.Event()
    with contextlib.closing(Graph(assignment.domain)) as graph:
        hosted = [BatchNodes(graph, assignment.scenario, batch, assignment.received) for batch in assignment.batches]
        signal.signal(signal.SIGTERM, lambda *_: ended.set())
        while not ended.is_set():
            graph.spin_once()
        for nodes in hosted:
            nodes.publish_changes()
