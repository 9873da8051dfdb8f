"""PX4's own x500 in one of our worlds, running freely at real time."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from meshflock.core.arrays import Floats
from meshflock.core.errors import InputError
from meshflock.radio.channel import ChannelModel
from meshflock.scenario.scenario import Scenario
from meshflock.sim.plant import Craft
from meshflock_ros.gazebo.installation import gazebo_environment
from meshflock_ros.gazebo.mesh import GazeboMesh, add_comms
from meshflock_ros.gazebo.models import included, model_name
from meshflock_ros.gazebo.server import open_server
from meshflock_ros.gazebo.world_file import WorldFile
from meshflock_ros.options import read_options

_STEP_S = 0.004
_SYSTEMS = "SceneBroadcaster", "UserCommands", "Imu", "AirPressure", "Magnetometer", "NavSat"


class Px4World(NamedTuple):
    mesh: ChannelModel
    environments: list[dict[str, str]]
    """By row, the whole environment with which a PX4 instance attaches to its vehicle."""
    require_alive: Callable[[], None]


@contextlib.contextmanager
def open_px4_world(
    scenario: Scenario,
    craft: Craft,
    pads: Floats,
    origin: tuple[float, float, float],
    models: Path,
    world: str | None,
    gui: bool,
    timeout_s: float,
) -> Iterator[Px4World]:
    """Stands an x500 from the folder `models` on each pad. `origin` is the world's latitude, longitude and elevation.

    Gazebo shares the caller's network, because PX4 must reach both.
    """
    if not (models / "x500" / "model.sdf").is_file():
        raise InputError(
            f"{models} holds no x500 model. In the PX4 checkout, run `git submodule update --init Tools/simulation/gz`."
        )
    file, names = WorldFile(world), [model_name(each) for each in craft.ids]
    environment = gazebo_environment([models.absolute(), file.folder], read_options().network)
    file.set_physics(_STEP_S, real_time=True)
    file.set_origin(*origin)
    file.add_systems(*_SYSTEMS)
    file.show(scenario, craft.starts, gui)
    for name, pad in zip(names, pads, strict=True):
        file.add_model(included("model://x500", name, pad))
    add_comms(file, scenario, names)
    environments = [environment | {"PX4_GZ_WORLD": file.name, "PX4_GZ_MODEL_NAME": name} for name in names]
    with open_server(file.text(), environment, False, gui, timeout_s) as server:
        yield Px4World(GazeboMesh(server, len(scenario.formation)), environments, server.require_alive)
