"""What every agent is told before the mission. It holds nothing of the damage or the files to come."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from meshflock.agents.snapshot import Snapshot, to_bits, to_centimetres
from meshflock.core.motion import lengths
from meshflock.radio.timing import GroundTurns, phases_in
from meshflock.safety.checker import Rules
from meshflock.scenario.scenario import Scenario
from meshflock.scenario.settings import Radio

JOB_S = 0.2
"""What any job takes in lock step."""
HEARTBEAT_S = 5.0
IN_PLACE_M = 0.01


@dataclass(frozen=True)
class Briefing:
    """Nodes are numbered: the swarm by row, the relay if there is one, the station, then the ground devices."""

    seed: int
    first: Snapshot
    doubt_m: float
    """By how much the distance between two UAVs in their places may differ from the snapshot's."""
    speed_m_s: float
    takeoff_m: float
    margin_m: float
    rules: Rules
    radio: Radio
    policy: str
    planner: str
    has_relay: bool

    @classmethod
    def of(cls, scenario: Scenario) -> "Briefing":
        settings, places = scenario.settings, scenario.airborne
        first = Snapshot(0, to_centimetres(places), to_bits(np.zeros(len(places), np.bool_)))
        # UAVs keep their offset from the snapshot's whole centimetres, so plans leave room for it.
        error_m = math.ceil(float(lengths(places - first.positions).max()) * 1e4 - 1e-3) / 1e4
        separation_m = scenario.separation_m + 2 * error_m if scenario.separation_m else 0.0
        rules = Rules(separation_m, scenario.floor_m + error_m, scenario.ceiling_m - error_m, settings.safety.fence)
        return cls(
            seed=settings.seed,
            first=first,
            doubt_m=2 * error_m,
            speed_m_s=settings.swarm.speed_m_s,
            takeoff_m=scenario.takeoff_m,
            margin_m=scenario.margin_m,
            rules=rules,
            radio=settings.radio,
            policy=settings.disseminate.method,
            planner=settings.heal.method,
            has_relay=settings.relay is not None,
        )

    @cached_property
    def uavs(self) -> int:
        return len(self.first.positions)

    @cached_property
    def vehicles(self) -> int:
        return self.uavs + self.has_relay

    @property
    def station(self) -> int:
        return self.vehicles

    @property
    def sure_range_m(self) -> float:
        """Two UAVs this far apart in the snapshot are certainly in range."""
        return self.radio.range_m - self.doubt_m

    @cached_property
    def ground(self) -> GroundTurns:
        return GroundTurns.sized_for(self.vehicles, self.radio.ground_bit_s, self.radio.phase_s)

    @cached_property
    def heartbeat(self) -> int:
        """The phases between heartbeats: a whole number of a vehicle's own turns."""
        return math.ceil(self.phases(HEARTBEAT_S) / self.ground.rotation) * self.ground.rotation

    def heartbeat_due(self, phase: int) -> bool:
        """For the vehicles whose own turn this is."""
        return phase % self.heartbeat < self.ground.rotation

    def phases(self, seconds: float) -> int:
        return phases_in(seconds, self.radio.phase_s)

    def flight_phases(self, metres: float) -> int:
        return self.phases(metres / self.speed_m_s)
