"""The truth of a mission in lock step: the clock, the vehicles, the radio and the damage."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from meshflock.agents.agent import Outputs
from meshflock.agents.briefing import Briefing
from meshflock.agents.learning.site import RelaySite
from meshflock.radio.air import Air
from meshflock.radio.channel import ChannelModel
from meshflock.radio.ground_channel import GroundChannel
from meshflock.radio.learning_channel import LearningChannel
from meshflock.radio.mesh_channel import mesh_channel
from meshflock.radio.timing import next_multiple
from meshflock.radio.traffic import SILENCE, Channel, Heard, Transmission
from meshflock.scenario.scenario import Scenario
from meshflock.sim.faults import Faults, restarts
from meshflock.sim.lockstep import Batch, Exchange, Tick
from meshflock.sim.pacer import Pacer
from meshflock.sim.plant import Craft, Plant
from meshflock.sim.referee import Referee
from meshflock.sim.vehicles import KinematicVehicles, PlantVehicles, Vehicles

SAMPLE_S = 0.5
LATE_S = 0.25
"""Mesh frames are dropped while the mission is further behind a wall clock than this."""


def _air(briefing: Briefing, site: RelaySite | None) -> Air:
    radio = briefing.radio
    channels: dict[Channel, ChannelModel] = {
        Channel.MESH: mesh_channel(radio, briefing.ranges_m, briefing.seed),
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
        self.craft = Craft.of(scenario)
        self._vehicles: Vehicles = KinematicVehicles(scenario, self.craft)
        self.air = _air(briefing, site)
        self._alive = np.ones(site.device_nodes.stop if site else briefing.station + 1, np.bool_)
        self._landing = np.zeros_like(self._alive)
        self._faults = Faults(scenario, briefing, len(self._alive))
        self._strikes: dict[int, list[int]] = {}
        for strike in scenario.strikes:
            self._strikes.setdefault(briefing.phases(strike.at_s), []).extend(strike.rows)
        self._phase = 0
        self.referee = Referee(scenario, briefing, site)
        self.recording = self.referee.recording
        self.watchers: list[Callable[[], None]] = []

    def batches(self, swarm_batches: int = 1, alone: Sequence[int] = ()) -> list[Batch]:
        uavs, station, site = self._briefing.uavs, self._briefing.station, self._site
        alone = [*alone, *(row for outage in restarts(self.scenario) for row in outage.rows)]
        ends = sorted(
            {uavs * part // swarm_batches for part in range(swarm_batches + 1)} | {*alone, *(row + 1 for row in alone)}
        )
        batches = [Batch("uav", range(*span)) for span in pairwise(ends)]
        batches.append(Batch("station", range(station, station + 1)))
        if site:
            batches += [
                *(Batch("relay", range(row, row + 1)) for row in site.relays),
                Batch("device", site.device_nodes),
            ]
        return batches

    def fly(
        self, batches: list[Batch], exchange: Exchange, plant: Plant | None = None, real_time: bool = False
    ) -> None:
        briefing, wakes, scenario = self._briefing, dict.fromkeys(batches, 0), self.scenario
        if plant:
            self._vehicles = PlantVehicles(self.craft, plant)
        if plant and plant.mesh:
            self.air.channels[Channel.MESH] = plant.mesh
        sample_every, limit = briefing.phases(SAMPLE_S), briefing.phases(scenario.time_limit_s)
        times_s = scenario.settings.stay_s, scenario.journey.ends_s, *(file.at_s for file in scenario.files)
        last_event = max([*map(briefing.phases, times_s), *self._strikes, *self._faults.changes])
        pacer = Pacer() if real_time else None
        while True:
            phase = self._phase
            if pacer:
                pacer.wait_until(self._t)
            late_s = self._vehicles.advance(self._t)
            struck = self._befall()
            if ticks := self._ticks(wakes):
                answers = exchange(ticks)
                wakes.update((batch, answers[batch].wake) for batch in ticks)
                self._obey({batch: answers[batch] for batch in ticks}, late_s > LATE_S)
            if struck or phase % sample_every == 0 or phase == limit:
                self.sample()
                for watcher in self.watchers:
                    watcher()
                if self.referee.has_landed() or (phase >= last_event and not self._strikes and self.referee.finished()):
                    return
                if phase == limit:
                    self.referee.cut_short(f"the time limit of {scenario.time_limit_s:g} s was reached")
                    return
            sample = next_multiple(phase, sample_every)
            events = *self._strikes, *self._faults.changes[-1:]
            self._phase = min(sample, limit, *wakes.values(), *self.air.arrival_phases, *events)

    def destroy(self, rows: Sequence[int]) -> None:
        self._strikes.setdefault(self._phase + 1, []).extend(rows)

    def carry(self, sent: Sequence[Transmission]) -> Heard:
        """Who decodes these frames if they have the air to themselves, for a back end that delivers them itself."""
        self.air.send(self._phase, sent, self._vehicles.positions, self._alive, self._faults.cut)
        return sum(map(self.air.arrivals, self.air.arrival_phases), SILENCE)

    def sample(self) -> None:
        """Record the present instant."""
        vehicles, alive = self._vehicles, self._alive[: self._briefing.vehicles].copy()
        self.referee.sample(self._t, vehicles.positions, vehicles.targets, alive, self._faults.cut, self.air)

    @property
    def _t(self) -> float:
        return round(self._phase * self._briefing.radio.phase_s, 9)

    def _befall(self) -> bool:
        """Let this phase's strikes, mishaps and faults happen. Returns whether a vehicle was lost."""
        struck = [row for row in dict.fromkeys(self._strikes.pop(self._phase, ())) if self._alive[row]]
        if struck:
            self._alive[struck] = False
            self._vehicles.destroy(np.array(struck))
            self.referee.strike(self._t, struck)
        for row, how in self._vehicles.mishaps():
            if self._alive[row]:
                self._alive[row] = False
                self.referee.mishap(self._t, row, how)
                struck.append(row)
        for outage in self._faults.advance(self._phase):
            self.referee.outage(self._t, outage)
        return bool(struck)

    def _ticks(self, wakes: Mapping[Batch, int]) -> dict[Batch, Tick]:
        heard, ticks, vehicles = self.air.arrivals(self._phase), {}, self._briefing.vehicles
        for batch, wake in wakes.items():
            if (its := heard.by(batch.nodes)) or wake <= self._phase:
                rows = slice(batch.nodes.start, batch.nodes.stop)
                ticks[batch] = Tick(self._phase, self._vehicles.believed[rows], self._alive[:vehicles][rows], its)
        return ticks

    def _obey(self, answers: Mapping[Batch, Outputs], late: bool) -> None:
        if sent := [each for out in answers.values() for each in out.sent]:
            self.air.send(self._phase, sent, self._vehicles.positions, self._alive, self._faults.cut, late)
        for (_, nodes), out in answers.items():
            if landing := [node for node in out.landing if self._alive[node] and not self._landing[node]]:
                self._landing[landing] = True
                self._vehicles.land(np.array(landing))
            if out.setpoints is not None:
                flying = (self._alive & ~self._landing)[nodes.start : nodes.stop]
                self._vehicles.command(np.array(nodes)[flying], out.setpoints[flying])
            if out.holdings is not None:
                span = slice(nodes.start, nodes.stop)
                np.copyto(self.referee.holdings[span], out.holdings, where=self._alive[span, None])
            for event in out.events:
                if self._alive[event.node]:
                    self.referee.event(self._t, event)
