"""Keeps vehicles in Gazebo until its input ends: ours, or with a folder of models PX4's. Prints a frame's fates."""

import sys
from pathlib import Path

import numpy as np

from meshflock.radio.traffic import Channel, Transmission
from meshflock_ros.gazebo.px4_world import open_px4_world
from ros.gazebo.flights import craft_of, flying, scenario_of
from waiting import PATIENCE_S

scenario = scenario_of([[0, 0, 10], [50, 0, 10], [100, 0, 10]])
pads, origin = np.array([[0.0, 0, 0], [500, 0, 0], [100, 0, 0]]), (47.4, 8.5, 488.0)
with (
    open_px4_world(scenario, craft_of(scenario), pads, origin, Path(sys.argv[1]), None, False, PATIENCE_S)
    if sys.argv[1:]
    else flying(scenario)
) as gazebo:
    print(
        *gazebo.mesh.carry(0, [Transmission(Channel.MESH, 0, b"hello")], np.array([0]), pads).fates[0, 1:], flush=True
    )
    sys.stdin.read()
