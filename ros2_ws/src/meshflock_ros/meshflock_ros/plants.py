"""What the back ends `gazebo` and `px4` add to `ros`. Their parts are imported only once they are asked for."""

from contextlib import AbstractContextManager

from meshflock.core.guidance import smoothing_s
from meshflock.scenario.scenario import Scenario
from meshflock.sim.backend import Handling, Options
from meshflock.sim.lockstep import Flyable
from meshflock.sim.plant import Plant
from meshflock_ros.gazebo import airframe
from meshflock_ros.gazebo.installation import gazebo_environment
from meshflock_ros.gazebo.world_file import WorldFile


def _lag_s(scenario: Scenario) -> float:
    return float(smoothing_s(scenario.fleet.speeds_m_s).max())


def gazebo_handling(scenario: Scenario) -> Handling:
    return Handling(airframe.tracking_error_m(scenario), _lag_s(scenario) + airframe.settling_s(scenario))


def check_gazebo(scenario: Scenario, options: Options) -> None:
    gazebo_environment([WorldFile(options.world).folder], network=False)


def open_gazebo(world: Flyable, options: Options, timeout_s: float) -> AbstractContextManager[Plant]:
    from meshflock_ros.gazebo.plant import open_gazebo

    return open_gazebo(world.scenario, world.craft, options.world, options.gui, timeout_s)


def px4_handling(scenario: Scenario) -> Handling:
    from meshflock.deploy.px4.tracking import handling

    return handling(scenario)


def check_px4(scenario: Scenario, options: Options) -> None:
    from meshflock.deploy.plant import require_px4

    require_px4(scenario, options.px4)
    if options.world or options.gui:
        check_gazebo(scenario, options)


def open_px4(world: Flyable, options: Options, timeout_s: float) -> AbstractContextManager[Plant]:
    from meshflock_ros.px4 import open_plant

    return open_plant(world.scenario, world.craft, options.px4, options.world, options.gui, timeout_s)
