"""`python -m meshflock_ros.beside COMMAND...` runs another ROS program with a run's DDS settings."""

import os
import sys

from meshflock.core.errors import InputError
from meshflock_ros.loopback import confined
from meshflock_ros.options import read_options


def main() -> None:
    if not (command := sys.argv[1:]):
        sys.exit(__doc__)
    try:
        with confined(read_options().network):
            os.execvp(command[0], command)
    except (InputError, OSError) as error:
        sys.exit(f"cannot run {command[0]}: {error}")


if __name__ == "__main__":
    main()
