"""What a back end is, and what a user may ask of one."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from meshflock.core import plugins
from meshflock.core.errors import InputError, did_you_mean
from meshflock.scenario.load import resolve
from meshflock.scenario.scenario import Scenario
from meshflock.sim.lockstep import Flyable

_ON_ROS = "ros", "gazebo", "px4"


class Options(NamedTuple):
    """Each is an option of `meshflock run`."""

    real_time: bool = False
    world: str | None = None
    gui: bool = False
    px4: Path | None = None
    remote: tuple[str, ...] = ()


class Handling(NamedTuple):
    """How closely a back end's vehicles fly what they are told."""

    tracking_error_m: float
    settling_s: float


class Backend(NamedTuple):
    """A plug-in of the entry point group `meshflock.backends`."""

    fly: Callable[[Flyable, Options], None]
    """Sets up a Host for each of the world's batches, calls its `fly`, and clears up."""
    options: tuple[str, ...] = ()
    """The fields of Options that it takes."""
    handling: Callable[[Scenario], Handling] | None = None
    """None if its vehicles are kinematic."""
    check: Callable[[Scenario, Options], None] | None = None
    """Raises InputError, before anything is written, if a part is missing or the back end cannot fly this."""
    adapt: Callable[[Scenario, Options], Scenario] | None = None
    """Gives the scenario as the back end will fly it, if it must change more than the handling."""


def backend_named(name: str, options: Options) -> Backend:
    """Raises InputError if it is not installed, or does not take an option that is set."""
    if name not in (installed := plugins.names("backends")):
        if name not in _ON_ROS:
            raise InputError(f"there is no back end {name!r}. {did_you_mean(name, sorted({*installed, *_ON_ROS}))}")
        raise InputError(
            f"the {name} back end needs the ROS 2 package meshflock_ros. In a clone of meshflock, run `make full` and "
            "use .pixi/envs/default/bin/meshflock, or build ros2_ws with colcon and source it."
        )
    backend: Backend = plugins.load("backends", name)
    for option, value in options._asdict().items():
        if value and option not in backend.options:
            raise InputError(
                f"the {name} back end takes no --{option.replace('_', '-')}. Leave it out, or choose another."
            )
    return backend


def as_flown_by(backend: Backend, scenario: Scenario, options: Options = Options()) -> Scenario:  # noqa: B008
    if backend.adapt:
        scenario = backend.adapt(scenario, options)
    return with_handling(scenario, backend.handling(scenario)) if backend.handling else scenario


def with_handling(scenario: Scenario, handling: Handling) -> Scenario:
    """Where the scenario gives none of its own."""
    settings, swarm = scenario.settings, scenario.settings.swarm
    unset = {key: value for key, value in handling._asdict().items() if getattr(swarm, key) is None}
    return resolve(settings.model_copy(update={"swarm": swarm.model_copy(update=unset)}), Path())
