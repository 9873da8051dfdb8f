"""`python -m meshflock_ros.child NAME PARENT_PID`, with an Assignment's JSON as its standard input."""

import os
import sys

from meshflock.core.errors import MeshflockError
from meshflock.core.processes import die_with_parent, spare_the_collector


def main() -> None:
    die_with_parent()
    _, name, parent = sys.argv
    if os.getppid() != int(parent):
        return  # The parent died before the kernel was asked to watch it.

    spare_the_collector()
    # Slow, so they come after the tie to the parent.
    from meshflock_ros.assignment import Assignment
    from meshflock_ros.loopback import confined

    try:
        assignment = Assignment.from_json(sys.stdin.read())
        with confined(assignment.domain.network):
            from meshflock_ros.hosting import host
        host(assignment)
    except MeshflockError as error:
        sys.exit(f"{name}: {error}")


if __name__ == "__main__":
    main()
