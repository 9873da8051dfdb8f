"""Watches a mission with the truth in hand: records it, says when it is over, and sums it up."""

import numpy as np

from meshflock.agents.agent import Event
from meshflock.agents.briefing import Briefing
from meshflock.agents.learning.site import RelaySite
from meshflock.core.arrays import Bools, Floats
from meshflock.core.graph import clusters
from meshflock.radio.air import Air
from meshflock.radio.frames import Kind
from meshflock.radio.traffic import Channel, Outcome
from meshflock.results.recording import Milestone, Recording, Sample
from meshflock.results.samples import Samples
from meshflock.results.summary import ChannelSummary, Summary, Traffic
from meshflock.scenario.formation import id_as_json
from meshflock.scenario.load import as_json
from meshflock.scenario.scenario import Outage, Scenario
from meshflock.sim.stages.healing import Healing
from meshflock.sim.stages.learning import Learning
from meshflock.sim.stages.operating import Operating
from meshflock.sim.stages.spreading import Spreading


class Referee:
    def __init__(self, scenario: Scenario, briefing: Briefing, site: RelaySite | None) -> None:
        self._samples = Samples()
        self.recording = recording = Recording(scenario, self._samples, [], [])
        self._briefing = briefing
        self._healing, self._spreading = Healing(recording), Spreading(recording)
        self._learning = Learning(recording, site) if site else None
        self._operating = Operating(recording)
        self._stages = [stage for stage in (self._healing, self._spreading, self._learning, self._operating) if stage]
        self.holdings = self._spreading.holdings
        self._cut_short: str | None = None

    def strike(self, t: float, rows: list[int]) -> None:
        self._healing.strike(t, rows)

    def mishap(self, t: float, row: int, how: str) -> None:
        self._healing.mishap(t, row, how)

    def has_landed(self) -> bool:
        return self._operating.has_landed()

    def outage(self, t: float, outage: Outage) -> None:
        self._healing.outage(t, outage)

    def event(self, t: float, event: Event) -> None:
        for stage in self._stages:
            stage.event(t, event)

    def sample(self, t: float, positions: Floats, setpoints: Floats, alive: Bools, cut: Bools, air: Air) -> None:
        """`cut` is by channel and node."""
        samples, uavs = self._samples, self._briefing.uavs
        cluster, progress = np.full(len(alive), -1), np.zeros(len(alive))
        in_mesh = alive.copy()
        in_mesh[list(self._learning.relaying_from_s if self._learning else ())] = False
        rows = np.flatnonzero(in_mesh)
        cluster[rows] = clusters(
            positions[rows], np.where(cut[Channel.MESH, rows], -1.0, self._briefing.ranges_m[rows])
        )
        progress[:uavs], self._healing.has_ground_link = self._spreading.progress, ~cut[Channel.GROUND, : len(alive)]
        if not samples or samples[-1].t < t:
            believed_lost, outcomes = self._healing.believed_lost, air.outcomes.copy()
            beacons = np.full(len(alive), -1)
            beacons[list(air.beacon_phases)] = list(air.beacon_phases.values())
            samples.append(Sample(t, positions, setpoints, alive, believed_lost, cluster, progress, outcomes, beacons))
            for stage in self._stages:
                stage.sampled()

    def finished(self) -> bool:
        """Whether, as of the last sample, nothing more can happen."""
        return all(stage.finished() for stage in self._stages)

    def cut_short(self, reason: str) -> None:
        self._cut_short = reason
        self.recording.milestones.append(Milestone(self.recording.samples[-1].t, "warning", f"Cut short: {reason}."))

    def summary(self, backend: str, wall_s: float, air: Air) -> Summary:
        scenario, last = self.recording.scenario, self.recording.samples[-1]
        reasons = [self._cut_short] if self._cut_short else []
        reasons += [reason for stage in self._stages for reason in stage.shortfalls()]
        return Summary(
            ok=not reasons,
            reasons=reasons,
            backend=backend,
            seed=scenario.settings.seed,
            duration_s=last.t,
            wall_s=wall_s,
            believed_lost=[id_as_json(scenario.vehicle_ids[row]) for row in np.flatnonzero(last.believed_lost)],
            disseminate=self._spreading.summary() if self._spreading.has_files else None,
            heal=self._healing.summary(),
            landed=self.has_landed(),
            relay=self._learning.summary() if self._learning else None,
            radio={channel.name.lower(): self._channel_summary(air, channel) for channel in air.frames_sent},
            scenario=as_json(scenario),
        )

    def _channel_summary(self, air: Air, channel: Channel) -> ChannelSummary:
        radio, relay = self._briefing.radio, self.recording.scenario.settings.relay
        mesh_bit_s = 8 * radio.frames_per_phase * radio.frame_bytes / radio.phase_s
        bit_s = (mesh_bit_s, radio.ground_bit_s, relay.bit_s if relay else 0.0)[channel]
        frames, sizes = air.frames_sent[channel], air.bytes_sent[channel]
        return ChannelSummary(
            frames_sent=frames.total(),
            bytes_sent=sizes.total(),
            kinds={
                Kind(kind).name.lower(): Traffic(frames=frames[kind], bytes=size, airtime_s=8 * size / bit_s)
                for kind, size in sorted(sizes.items())
            },
            receptions={outcome.name.lower(): int(air.outcomes[channel, outcome]) for outcome in Outcome},
        )
