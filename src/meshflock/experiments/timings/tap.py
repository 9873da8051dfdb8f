"""A mission that notes what it asks of its mesh channel and its back end."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from meshflock.agents.agent import Outputs
from meshflock.core.arrays import Floats, Ints
from meshflock.core.stopwatch import Stopwatch
from meshflock.radio.channel import ChannelModel, Passage
from meshflock.radio.frames import bytes_on_air
from meshflock.radio.traffic import Channel, Transmission
from meshflock.scenario.scenario import Scenario
from meshflock.sim.backend import Options
from meshflock.sim.embedded import SIM
from meshflock.sim.lockstep import Batch, Exchange, Tick
from meshflock.sim.mission import Result
from meshflock.sim.world import World


class Offered(NamedTuple):
    phase: int
    sender: int
    bytes: int
    """On the air."""


class Tap:
    """A channel that notes what it carries, and how long that takes."""

    def __init__(self, channel: ChannelModel) -> None:
        self._channel, self.watch = channel, Stopwatch()
        self.frames: list[Offered] = []

    def carry(self, phase: int, sent: Sequence[Transmission], senders: Ints, positions: Floats) -> Passage:
        self.frames += [Offered(phase, int(each.node), bytes_on_air(each.frame)) for each in sent]
        with self.watch:
            return self._channel.carry(phase, sent, senders, positions)


class Tapped(World):
    """It flies on `sim` as it is made."""

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self.exchanges = 0
        self.air.channels[Channel.MESH] = self.tap = Tap(self.air.channels[Channel.MESH])
        SIM.fly(self, Options())
        self.result = Result(self.referee.summary("sim", 0.0, self.air), self.recording)

    def fly(self, batches: list[Batch], exchange: Exchange, *arguments: Any, **options: Any) -> None:
        def counted(ticks: Mapping[Batch, Tick]) -> Mapping[Batch, Outputs]:
            self.exchanges += 1
            return exchange(ticks)

        super().fly(batches, counted, *arguments, **options)
