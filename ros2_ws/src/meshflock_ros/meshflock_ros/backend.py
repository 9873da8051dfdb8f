"""The entry point of `--backend ros`."""

import sys
from contextlib import closing

from meshflock.sim.lockstep import Flyable
from meshflock_ros.assignment import Assignment, share_out
from meshflock_ros.domain import reserve_domain
from meshflock_ros.graph import Graph
from meshflock_ros.options import read_options
from meshflock_ros.processes import Children
from meshflock_ros.radio import RadioNode


def fly(world: Flyable) -> None:
    options = read_options()
    batches = world.batches(options.swarm_processes)
    with reserve_domain(options) as domain, closing(Graph(domain)) as graph, closing(Children()) as children:
        radio = RadioNode(graph, world.scenario.settings.radio, batches, options.timeout_s, children.require_alive)
        reach = "open to the network" if domain.network else "loopback only"
        print(f"ROS_DOMAIN_ID={domain.id}, {reach}, topics under {domain.namespace}/", file=sys.stderr)
        for name, hosted in share_out(batches).items():
            children.start(name, Assignment(hosted, world.scenario, world.received, domain))
        world.fly(batches, radio.exchange)
