"""The `sim` back end: every agent in this process, as fast as it goes."""

from collections.abc import Mapping

from meshflock.agents.agent import Outputs
from meshflock.sim.backend import Backend, Options
from meshflock.sim.host import Host
from meshflock.sim.lockstep import Batch, Flyable, Tick


class Hosts(dict[Batch, Host]):
    def __init__(self, world: Flyable, batches: list[Batch]) -> None:
        super().__init__({batch: Host(world.scenario, batch, world.received) for batch in batches})

    def exchange(self, ticks: Mapping[Batch, Tick]) -> dict[Batch, Outputs]:
        return {batch: self[batch].step(tick) for batch, tick in ticks.items()}


def _fly(world: Flyable, options: Options) -> None:
    hosts = Hosts(world, world.batches())
    world.fly(list(hosts), hosts.exchange, real_time=options.real_time)


SIM = Backend(_fly, ("real_time",))
