"""What the station, the relays and the ground devices are told about the learning before the mission."""

import functools
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from meshflock.agents.agent import JOB_S
from meshflock.agents.briefing import Briefing
from meshflock.agents.learning.airspace import RelayAirspace
from meshflock.agents.learning.frames import CHUNK_HEAD, MOST_CHUNKS, REPORT_COPIES, Waypoint, report_bytes
from meshflock.agents.snapshot import to_centimetres
from meshflock.core.arrays import Floats
from meshflock.core.errors import InputError
from meshflock.radio.frames import OVERHEAD
from meshflock.radio.learning_links import LearningLinks
from meshflock.relay.rule import Rule, carried_mass, rule_for, usual_learner
from meshflock.relay.site import Site
from meshflock.relay.task import Task
from meshflock.relay.tasks import find_task
from meshflock.relay.trial import fly
from meshflock.scenario.formation import Formation
from meshflock.scenario.scenario import Scenario
from meshflock.scenario.sections.relay import Relay

SHORTEST_ROUND_S = 1.0
_ROUNDING_M = 0.02
"""By how much a leg may grow when its ends are put in whole centimetres."""


@dataclass(frozen=True, eq=False)
class RelaySite:
    """A round is a local step, then every model and the relays' repeats of them, then every report and its repeats."""

    briefing: Briefing
    settings: Relay
    devices: Formation
    airspace: RelayAirspace

    @staticmethod
    @functools.lru_cache(maxsize=1)  # Agents that share a process share what they derive from it.
    def of(scenario: Scenario) -> "RelaySite | None":
        if not ((settings := scenario.settings.relay) and scenario.devices):
            return None
        briefing = Briefing.of(scenario)
        return RelaySite(briefing, settings, scenario.devices, RelayAirspace.of(scenario, briefing.rules))

    @property
    def relays(self) -> range:
        """The rows of those that start as relays."""
        return range(self.briefing.uavs, self.briefing.vehicles)

    @cached_property
    def device_nodes(self) -> range:
        return range(self.briefing.station + 1, self.briefing.station + 1 + len(self.devices))

    @property
    def learner(self) -> str:
        return self.settings.learner or usual_learner(self.settings.planner)

    @cached_property
    def task(self) -> Task:
        settings = self.settings
        return find_task(self.devices, settings.task, settings.data, settings.split, self.briefing.seed)

    @cached_property
    def links(self) -> LearningLinks:
        return LearningLinks(self.devices.positions, self.settings.walls)

    @cached_property
    def ground(self) -> Site:
        reach_m = self.reach_m(self.relays[0])
        obstacles = self.airspace.beside(
            self.briefing.first.corridors(np.zeros(self.briefing.uavs, np.bool_))
        ).obstacles
        planned_m = max(reach_m - _ROUNDING_M, reach_m / 2)
        return Site(self.links, self.airspace.height_m, planned_m, self.briefing.seed, obstacles)

    @cached_property
    def starts(self) -> Floats:
        swarm = self.briefing.first.corridors(np.ones(self.briefing.uavs, np.bool_))
        return self.airspace.starts(len(self.relays), swarm)

    @property
    def first_waypoints(self) -> dict[int, Waypoint]:
        return {row: Waypoint(row, 0, to_centimetres(at)) for row, at in zip(self.relays, self.starts, strict=True)}

    @cached_property
    def first_plan(self) -> Floats:
        """Positions by round and relay, as long as all relays fly."""
        return fly(self.ground, self.settings.planner, self.ground.above(self.starts), self.settings.rounds)

    @cached_property
    def mass(self) -> float:
        return carried_mass(Site(self.links, self.airspace.height_m, self.settings.speed_m_s), self.settings.planner)

    @cached_property
    def rule(self) -> Rule:
        return rule_for(self.ground, self.settings.planner, self.learner, self.first_plan)

    @cached_property
    def chunk_size(self) -> int:
        """Parameters in a frame."""
        return (self.briefing.radio.frame_bytes - OVERHEAD - CHUNK_HEAD.size) // 4

    @cached_property
    def chunks(self) -> int:
        if (parameters := len(self.task.first)) > MOST_CHUNKS * self.chunk_size:
            raise InputError(
                f"the model has {parameters:,} parameters, and frames of this size carry at most "
                f"{MOST_CHUNKS * self.chunk_size:,}. Train fewer, or raise radio.frame_bytes."
            )
        return math.ceil(parameters / self.chunk_size)

    @cached_property
    def models_at(self) -> int:
        """The phase of a round in which models are sent, and relays set out for their next waypoints."""
        return self.briefing.phases(JOB_S)

    @cached_property
    def reports_at(self) -> int:
        """Models and reports share the round's idle time, since a real network delivers both a little late."""
        models, reports = self._airtimes
        return (self.models_at + models + self.round_phases - reports) // 2

    @cached_property
    def round_phases(self) -> int:
        return max(self.models_at + sum(self._airtimes), self.briefing.phases(SHORTEST_ROUND_S))

    @property
    def round_s(self) -> float:
        return round(self.round_phases * self.briefing.radio.phase_s, 9)

    @property
    def last_phase(self) -> int:
        return self.settings.rounds * self.round_phases

    def reach_m(self, row: int) -> float:
        """How far this vehicle flies in a round."""
        speed = self.settings.speed_m_s if row in self.relays else float(self.briefing.speeds_m_s[row])
        return speed * self.round_s

    def next_departure(self, phase: int) -> int:
        return phase + 1 + (self.models_at - phase - 1) % self.round_phases

    @property
    def _airtimes(self) -> tuple[int, int]:
        """Of a round's models and of its reports, in phases."""
        model_bytes = self.chunks * (OVERHEAD + CHUNK_HEAD.size) + 4 * len(self.task.first)
        reports_bytes = REPORT_COPIES * (OVERHEAD + report_bytes(len(self.devices)))
        models = self._both_hops(model_bytes, len(self.relays) if self.mass else 0)
        return models, self._both_hops(reports_bytes, len(self.relays))

    def _both_hops(self, bytes_each: int, relays_sending: int) -> int:
        """In phases, with room for every relay to repeat every device."""
        senders = len(self.devices) + relays_sending, len(self.devices) * len(self.relays)
        return sum(self.briefing.phases(8 * bytes_each * count / self.settings.bit_s) for count in senders)
