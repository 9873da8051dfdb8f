"""`python fly_until_killed.py INSTANCE ENDING`: sends a running autopilot east, with no origin given."""

import signal
import sys

import numpy as np
from airfield import PATIENCE_S, mission

from meshflock.deploy.plant import open_px4

with open_px4(*mission([(0, 0, 3)], int(sys.argv[1]), origin=None, ending=sys.argv[2]), None, PATIENCE_S) as plant:
    plant.advance(0.0)
    plant.command(np.array([0]), np.array([(100.0, 0.0, 3.0)]))
    print("flying", flush=True)
    signal.pause()
