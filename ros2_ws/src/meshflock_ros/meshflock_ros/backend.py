"""The entry point of `--backend ros`."""

import sys
from contextlib import closing

from meshflock.sim.lockstep import Flyable
from meshflock_ros.assignment import Assignment, share_out
from meshflock_ros.domain import reserve_domain
from meshflock_ros.loopback import confined
from meshflock_ros.options import read_options
from meshflock_ros.processes import Children


def fly(world: Flyable) -> None:
    options = read_options()
    with confined(options.network):  # ROS picks its middleware as it is imported.
        from meshflock_ros.graph import Graph
        from meshflock_ros.radio import RadioNode

    batches = world.batches(options.swarm_processes)
    with reserve_domain(options) as domain, closing(Graph(domain)) as graph, closing(Children()) as children:
        radio = RadioNode(graph, world.scenario.settings.radio, batches, options.timeout_s, children.require_alive)
        reach = "open to the network" if domain.network else "loopback only"
        print(f"ROS_DOMAIN_ID={domain.id}, {reach}, topics under {domain.namespace}/", file=sys.stderr)
        for name, hosted in share_out(batches, options.swarm_processes).items():
            children.start(name, Assignment(hosted, world.scenario, world.received, domain))
        world.fly(batches, radio.exchange)
