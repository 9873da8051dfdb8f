import contextlib

import numpy as np
import pytest

pytest.importorskip("pymavlink")

from deploy.airfield import ORIGIN, Tower, sitl_in
from meshflock.deploy.px4.sitl import Instance, built_in_physics, find_build
from meshflock.scenario.geodesy import Frame
from waiting import wait_for


@pytest.fixture
def sitl(tmp_path):
    return sitl_in(tmp_path)


@pytest.fixture
def running(sitl, tmp_path):
    """Starts autopilots that stand at these positions, as a user would before a run, and gives their tower."""
    with contextlib.ExitStack() as stack:

        def start(first_instance, positions, **environment):
            for number, place in enumerate(Frame(*ORIGIN).places(positions), first_instance):
                variables = built_in_physics(place) | {name: str(value) for name, value in environment.items()}
                instance = Instance(find_build(sitl), number, tmp_path / str(number), variables)
                stack.callback(instance.kill)
            tower = stack.enter_context(Tower(first_instance, len(positions)))
            wait_for(lambda: all(vehicle.mode for vehicle in tower.vehicles) and np.isfinite(tower.positions).all())
            return tower

        yield start
