"""`python -m deploy.fly_until_killed INSTANCE ENDING`: sends a running autopilot east, with no origin given."""

import signal
import sys

import numpy as np

from deploy.airfield import mission
from meshflock.deploy.plant import open_px4
from waiting import PATIENCE_S

with open_px4(*mission([(0, 0, 3)], int(sys.argv[1]), origin=None, ending=sys.argv[2]), None, PATIENCE_S) as plant:
    plant.advance(0.0)
    plant.command(np.array([0]), np.array([(100.0, 0.0, 3.0)]))
    print("flying", flush=True)
    signal.pause()
