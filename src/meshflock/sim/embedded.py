"""The `sim` back end: every agent in this process, as fast as it goes."""

from meshflock.sim.backend import Backend, Options
from meshflock.sim.host import Host
from meshflock.sim.lockstep import Flyable


def _fly(world: Flyable, options: Options) -> None:
    hosts = {batch: Host(world.scenario, batch, world.received) for batch in world.batches()}
    world.fly(
        list(hosts),
        lambda ticks: {batch: hosts[batch].step(tick) for batch, tick in ticks.items()},
        real_time=options.real_time,
    )


SIM = Backend(_fly, ("real_time",))
