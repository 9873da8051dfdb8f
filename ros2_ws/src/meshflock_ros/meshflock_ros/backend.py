"""The back ends whose agents run in ROS nodes. They differ only in their vehicles."""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, nullcontext
from functools import partial

from meshflock.scenario.scenario import Scenario
from meshflock.sim.backend import Backend, Options
from meshflock.sim.lockstep import Flyable
from meshflock.sim.plant import Plant
from meshflock.sim.warm_up import warm_up
from meshflock_ros import plants
from meshflock_ros.assignment import Assignment, share_out
from meshflock_ros.domain import reserve_domain, shared_token
from meshflock_ros.loopback import confined
from meshflock_ros.options import read_options
from meshflock_ros.processes import Children

OpenPlant = Callable[[Flyable, Options, float], AbstractContextManager[Plant | None]]


def _fly(open_plant: OpenPlant, world: Flyable, options: Options, wall_clock: bool = False) -> None:
    scenario, settings = world.scenario, read_options()
    with confined(settings.network):  # ROS picks its middleware as it is imported.
        from meshflock_ros.displays import Displays
        from meshflock_ros.graph import Graph
        from meshflock_ros.radio import RadioNode

    if wall_clock:
        warm_up(scenario)
    remote = scenario.formation.rows(options.remote).tolist()
    batches = world.batches(settings.swarm_processes, alone=remote)
    local = [batch for batch in batches if batch.nodes.start not in remote]
    real_time = options.real_time or options.gui
    hurried = not (real_time or wall_clock)
    with (
        reserve_domain(settings, shared_token(scenario) if remote else None) as domain,
        closing(Graph(domain)) as graph,
        closing(Children()) as children,
        closing(RadioNode(graph, world, batches, settings.timeout_s, children.require_alive)) as radio,
    ):
        reach = "open to the network" if domain.network else "loopback only"
        print(f"ROS_DOMAIN_ID={domain.id}, {reach}, topics under {domain.namespace}/", file=sys.stderr)
        for name, hosted in share_out(local, settings.swarm_processes).items():
            children.start(name, Assignment(hosted, scenario, world.received, domain, wall_clock, hurried))
        world.watchers.append(Displays(radio.node, world.recording).show)
        if wall_clock:
            radio.wait_for_nodes()  # Nothing takes off until all are there.
        with open_plant(world, options, settings.timeout_s) as plant:
            world.fly(batches, radio.exchange, plant, real_time)


def _check(check_plant: Callable[[Scenario, Options], None] | None, scenario: Scenario, options: Options) -> None:
    read_options()
    scenario.formation.rows(options.remote)
    if check_plant:
        check_plant(scenario, options)


_ANY = "real_time", "remote"
ROS = Backend(partial(_fly, lambda *_: nullcontext()), _ANY, check=partial(_check, None))
GAZEBO = Backend(
    partial(_fly, plants.open_gazebo),
    (*_ANY, "world", "gui"),
    plants.gazebo_handling,
    partial(_check, plants.check_gazebo),
)
PX4 = Backend(
    partial(_fly, plants.open_px4, wall_clock=True),
    (*_ANY, "world", "gui", "px4"),
    plants.px4_handling,
    partial(_check, plants.check_px4),
)
