"""PX4 as a plant, on its built-in physics or as its x500 in a Gazebo world."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from meshflock.core.errors import InputError
from meshflock.deploy.plant import Simulator, open_px4, pads, require_px4
from meshflock.deploy.px4.sitl import X500_IN_GAZEBO, find_models
from meshflock.scenario.geodesy import Frame
from meshflock.scenario.scenario import Scenario
from meshflock.sim.plant import Craft, Plant


@contextlib.contextmanager
def open_plant(
    scenario: Scenario, craft: Craft, sitl: Path | None, world: str | None, gui: bool, timeout_s: float
) -> Iterator[Plant]:
    """Gazebo is used if a world or its window is asked for."""
    if world is None and not gui:
        with open_px4(scenario, craft, sitl, timeout_s) as plant:
            yield plant
        return
    if sitl is None:
        raise InputError("autopilots that are already running cannot be put into a Gazebo world. Give --px4 too.")
    require_px4(scenario, sitl)
    from meshflock_ros.gazebo.px4_world import open_px4_world

    origin, models = Frame.at(scenario.origin), find_models(sitl)
    with open_px4_world(scenario, craft, pads(scenario, craft), origin, models, world, gui, timeout_s) as gazebo:
        environments = [environment | X500_IN_GAZEBO for environment in gazebo.environments]
        simulator = Simulator(environments, gazebo.mesh, gazebo.require_alive)
        with open_px4(scenario, craft, sitl, timeout_s, simulator) as plant:
            yield plant
