"""Prints how many services a hurried graph offers on its own, and then once a user's node has come."""

from contextlib import closing

from meshflock_ros.domain import reserve_domain
from meshflock_ros.loopback import confined
from meshflock_ros.options import read_options

with confined(False):
    from meshflock_ros.graph import Graph

with reserve_domain(read_options()) as domain, closing(Graph(domain, hurried=True)) as graph:
    node = graph.add_node("swarm_0")
    for _ in range(5):
        graph.spin_once()
    print(len(list(node.services)))
    graph.add_node("scout")
    while not list(node.services):
        graph.spin_once()
    print(len(list(node.services)))
