"""The truth of a mission in lock step: the clock, the vehicles, the radio and the damage."""

from collections.abc import Callable, Mapping
from itertools import pairwise
from pathlib import Path

import numpy as np

from meshflock.agents.agent import Outputs
from meshflock.agents.briefing import Briefing
from meshflock.agents.relay_site import RelaySite
from meshflock.core.arrays import Floats
from meshflock.radio.air import Air
from meshflock.radio.channel import ChannelModel
from meshflock.radio.ground_channel import GroundChannel
from meshflock.radio.learning_channel import LearningChannel
from meshflock.radio.mesh_channel import MeshChannel
from meshflock.radio.timing import next_multiple
from meshflock.radio.traffic import Channel
from meshflock.scenario.scenario import Scenario
from meshflock.sim.faults import Faults, restarts
from meshflock.sim.lockstep import Batch, Exchange, Tick
from meshflock.sim.referee import Referee
from meshflock.sim.truth import Truth
from meshflock.sim.vehicles import KinematicVehicles

SAMPLE_S = 0.5


def _air(briefing: Briefing, site: RelaySite | None) -> Air:
    radio = briefing.radio
    channels: dict[Channel, ChannelModel] = {
        Channel.MESH: MeshChannel(briefing.uavs, briefing.ranges_m, radio.frames_per_phase, radio.frame_bytes),
        Channel.GROUND: GroundChannel(briefing.station, briefing.ground),
    }
    if site:
        bits_per_phase = site.settings.bit_s * radio.phase_s
        channels[Channel.LEARNING] = LearningChannel(
            site.links, site.relays, site.device_nodes, site.round_phases, bits_per_phase, briefing.seed
        )
    return Air(channels, radio.loss, briefing.seed)


class World:
    """A destroyed vehicle's agent is still stepped, but it hears nothing and nothing that it does has any effect."""

    def __init__(self, scenario: Scenario, received: Path | None = None) -> None:
        self.scenario, self.received = scenario, received
        self._briefing = briefing = Briefing.of(scenario)
        self._site = site = RelaySite.of(scenario)
        positions, speeds = scenario.formation.positions, briefing.speeds_m_s
        if site:
            positions = np.vstack((positions, site.starts))
            speeds = np.append(speeds, [site.settings.speed_m_s] * briefing.relays)
        self._vehicles, self.air = KinematicVehicles(positions, speeds), _air(briefing, site)
        self._alive = np.ones(site.device_nodes.stop if site else briefing.station + 1, np.bool_)
        self._truth, self._faults = Truth(scenario), Faults(scenario, briefing, len(self._alive))
        self._strikes: dict[int, list[int]] = {}
        for strike in scenario.strikes:
            self._strikes.setdefault(briefing.phases(strike.at_s), []).extend(strike.rows)
        self._phase = 0
        self.referee = Referee(scenario, briefing, site)
        self.on_sample: Callable[[], None] = lambda: None
        """Called after each sample, where it is safe to raise."""

    def batches(self, swarm_batches: int = 1) -> list[Batch]:
        uavs, station, site = self._briefing.uavs, self._briefing.station, self._site
        alone = {row + end for outage in restarts(self.scenario) for row in outage.rows for end in (0, 1)}
        ends = sorted({uavs * part // swarm_batches for part in range(swarm_batches + 1)} | alone)
        batches = [Batch("uav", range(*span)) for span in pairwise(ends)]
        batches.append(Batch("station", range(station, station + 1)))
        if site:
            batches += [
                *(Batch("relay", range(row, row + 1)) for row in site.relays),
                Batch("device", site.device_nodes),
            ]
        return batches

    def fly(self, batches: list[Batch], exchange: Exchange) -> None:
        briefing, wakes = self._briefing, dict.fromkeys(batches, 0)
        sample_every, limit = briefing.phases(SAMPLE_S), briefing.phases(self.scenario.time_limit_s)
        times_s = self.scenario.journey.ends_s, *(file.at_s for file in self.scenario.files)
        last_event = max([*map(briefing.phases, times_s), *self._strikes, *self._faults.changes])
        while True:
            phase = self._phase
            self._vehicles.advance(self._t)
            if struck := self._strikes.pop(phase, None):
                self._destroy(struck)
            for outage in self._faults.advance(phase):
                self.referee.outage(self._t, outage)
            if ticks := self._ticks(wakes):
                answers = exchange(ticks)
                wakes.update((batch, answers[batch].wake) for batch in ticks)
                self._obey({batch: answers[batch] for batch in ticks})
            if struck or phase % sample_every == 0 or phase == limit:
                self.sample()
                self.on_sample()
                if phase >= last_event and self.referee.finished():
                    return
                if phase == limit:
                    self.referee.cut_short(f"the time limit of {self.scenario.time_limit_s:g} s was reached")
                    return
            sample = next_multiple(phase, sample_every)
            events = *self._strikes, *self._faults.changes[-1:]
            self._phase = min(sample, limit, *wakes.values(), *self.air.arrival_phases, *events)

    def sample(self) -> None:
        """Record the present instant."""
        vehicles, alive = self._vehicles, self._alive[: self._briefing.vehicles]
        vehicles.advance(self._t)
        setpoints, outcomes = self._truth.positions(vehicles.setpoints.copy(), self._t), self.air.outcomes.copy()
        self.referee.sample(self._t, self._positions, setpoints, alive.copy(), self._faults.cut, outcomes)

    @property
    def _positions(self) -> Floats:
        return self._truth.positions(self._vehicles.positions, self._t)

    @property
    def _t(self) -> float:
        return round(self._phase * self._briefing.radio.phase_s, 9)

    def _destroy(self, struck: list[int]) -> None:
        rows = np.array(struck)
        self._alive[rows] = False
        self._vehicles.command(rows, self._vehicles.positions[rows])
        self._truth.destroy(struck, self._t)
        self.referee.strike(self._t, struck)

    def _ticks(self, wakes: Mapping[Batch, int]) -> dict[Batch, Tick]:
        heard, ticks, vehicles = self.air.arrivals(self._phase), {}, self._briefing.vehicles
        for batch, wake in wakes.items():
            if (its := heard.by(batch.nodes)) or wake <= self._phase:
                rows = slice(batch.nodes.start, batch.nodes.stop)
                ticks[batch] = Tick(self._phase, self._vehicles.positions[rows], self._alive[:vehicles][rows], its)
        return ticks

    def _obey(self, answers: Mapping[Batch, Outputs]) -> None:
        if sent := [each for out in answers.values() for each in out.sent]:
            self.air.send(self._phase, sent, self._positions, self._alive, self._faults.cut)
        for (_, nodes), out in answers.items():
            if out.setpoints is not None:
                rows = np.array(nodes)
                self._vehicles.command(rows[self._alive[rows]], out.setpoints[self._alive[rows]])
            if out.holdings is not None:
                span = slice(nodes.start, nodes.stop)
                np.copyto(self.referee.holdings[span], out.holdings, where=self._alive[span, None])
            for event in out.events:
                if self._alive[event.node]:
                    self.referee.event(self._t, event)
