"""A bundle's program on a clock that starts when a recording does. Its arguments are the bundle and that time."""

import sys
import time
from pathlib import Path

from meshflock.core.processes import spare_the_collector

if __name__ == "__main__":
    spare_the_collector()
    from meshflock.deploy.programs.clock import Clock
    from meshflock.deploy.programs.program import run

    run(Path(sys.argv[1]), new_clock=lambda: Clock(float(sys.argv[2]) - time.time()))
