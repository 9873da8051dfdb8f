"""What every agent is told before the mission. It holds nothing of the damage or the files to come."""

import functools
import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from meshflock.agents.snapshot import RESOLUTION_M, Snapshot, to_centimetres, to_metres
from meshflock.core.arrays import Bools, Floats
from meshflock.core.motion import lengths
from meshflock.radio.timing import GroundTurns, phases_in
from meshflock.safety.checker import Rules
from meshflock.scenario.scenario import Scenario
from meshflock.scenario.settings import Radio

HEARTBEAT_S = 5.0


@dataclass(frozen=True, eq=False)
class Briefing:
    """Nodes are numbered: the swarm by row, any relays, the station, then the ground devices."""

    seed: int
    first: Snapshot
    doubt_m: float
    """By how much the distance between two UAVs in their places may differ from the snapshot's."""
    speeds_m_s: Floats
    """By row, and relative to the route."""
    ranges_m: Floats
    pinned: Bools
    in_place_m: float
    """A vehicle this near its setpoint is in its place."""
    settling_s: float
    on_route: bool
    takeoff_m: float
    margin_m: float
    two_connected: bool
    rules: Rules
    """For commanded positions, so with room for the position error and the route."""
    radio: Radio
    policy: str
    planner: str
    policy_weights: Path | None
    planner_weights: Path | None
    relays: int

    @staticmethod
    @functools.lru_cache(maxsize=1)  # Agents that share a process share what they derive from it.
    def of(scenario: Scenario) -> "Briefing":
        settings, places, fleet = scenario.settings, scenario.airborne, scenario.fleet
        # UAVs keep their offset from the snapshot's whole centimetres, so plans leave room for it.
        rounding_m = math.ceil(float(lengths(places - to_metres(to_centimetres(places))).max()) * 1e4 - 1e-3) / 1e4
        error_m, rises_m = rounding_m + settings.swarm.error_m, scenario.journey.offsets[:, 2]
        cold = settings.swarm.start == "cold"
        return Briefing(
            seed=settings.seed,
            first=Snapshot.blank(len(places)) if cold else Snapshot.after_takeoff(places, scenario.takeoff_m),
            doubt_m=2 * error_m,
            speeds_m_s=fleet.speeds_m_s - scenario.journey.speed_m_s,
            ranges_m=fleet.ranges_m,
            pinned=fleet.pinned,
            in_place_m=max(settings.swarm.tracking_error_m or 0.0, RESOLUTION_M),
            settling_s=settings.swarm.settling_s or 0.0,
            on_route=scenario.journey.moves,
            takeoff_m=scenario.takeoff_m,
            margin_m=scenario.margin_m,
            two_connected=settings.heal.two_connected,
            rules=Rules(
                scenario.separation_m + 2 * error_m if scenario.separation_m else 0.0,
                scenario.floor_m + error_m - float(rises_m.min()),
                scenario.ceiling_m - error_m - float(rises_m.max()),
                *scenario.zones,
            ),
            radio=settings.radio,
            policy=settings.disseminate.method,
            planner=settings.heal.method,
            policy_weights=settings.disseminate.weights,
            planner_weights=settings.heal.weights,
            relays=settings.relay.count if settings.relay else 0,
        )

    @cached_property
    def uavs(self) -> int:
        return len(self.first.positions)

    @cached_property
    def vehicles(self) -> int:
        return self.uavs + self.relays

    @property
    def station(self) -> int:
        return self.vehicles

    @property
    def sure_ranges_m(self) -> Floats:
        """Two UAVs within both their sure ranges in the snapshot are certainly in range."""
        return self.ranges_m - self.doubt_m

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

    @property
    def takeoff_phases(self) -> int:
        return self.phases(self.takeoff_m / float(self.speeds_m_s.min()))

    def phases(self, seconds: float) -> int:
        return phases_in(seconds, self.radio.phase_s)
