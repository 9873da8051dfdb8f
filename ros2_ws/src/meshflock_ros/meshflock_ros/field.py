"""`python -m meshflock_ros.field BUNDLE`: the ROS node of a deployed program, in a process of its own.

DDS stays on loopback whatever the environment says, so it never crosses the radio.
"""

import contextlib
import signal
import sys
import threading
from pathlib import Path

from meshflock.cli.common import errors_as_exit
from meshflock_ros.domain import Domain
from meshflock_ros.loopback import confined
from meshflock_ros.options import read_options


def main(bundle: Path) -> None:
    with confined(network=False):
        from meshflock_ros.bridge import Bridge
        from meshflock_ros.graph import Graph

    with contextlib.closing(Graph(Domain(read_options().domain_id or 0, "", "", network=False))) as graph:
        Bridge(graph, bundle)
        ending = threading.Event()
        signal.signal(signal.SIGINT, lambda *_: ending.set())  # An exception inside a callback would be printed.
        while not ending.is_set():
            graph.spin_once()


if __name__ == "__main__":
    with errors_as_exit():
        main(Path(sys.argv[1]))
