"""What a back end supplies in place of the kinematic vehicles: vehicles that really fly, and their clock."""

from typing import NamedTuple, Protocol

import numpy as np

from meshflock.agents.briefing import Briefing
from meshflock.agents.learning.site import RelaySite
from meshflock.core.arrays import Bools, Floats, Ints
from meshflock.radio.channel import ChannelModel
from meshflock.scenario.journey import Journey
from meshflock.scenario.scenario import Scenario


class Craft(NamedTuple):
    """The vehicles of a mission, by row: the swarm, then any relays. Positions are east-north-up metres."""

    ids: tuple[str, ...]
    starts: Floats
    speeds_m_s: Floats
    """Relative to the route."""
    on_route: Bools
    """Those whose setpoints are relative to `journey`."""
    journey: Journey

    @classmethod
    def of(cls, scenario: Scenario) -> "Craft":
        briefing, site = Briefing.of(scenario), RelaySite.of(scenario)
        positions, speeds = scenario.formation.positions, briefing.speeds_m_s
        if site:
            positions = np.vstack((positions, site.starts))
            speeds = np.append(speeds, [site.settings.speed_m_s] * briefing.relays)
        on_route = np.arange(briefing.vehicles) < briefing.uavs
        return cls(scenario.vehicle_ids, positions, speeds, on_route, scenario.journey)

    @property
    def ground_m(self) -> float:
        """The height that they land at: 0, or the lowest start if that is lower."""
        return min(float(self.starts[:, 2].min()), 0.0)


class Plant(Protocol):
    """At time 0 every vehicle is at its start and ready. Any method may raise BackendError, naming what failed."""

    @property
    def mesh(self) -> ChannelModel | None:
        """The air-to-air channel, if the plant judges it from positions of its own."""

    @property
    def positions(self) -> Floats:
        """Where the vehicles are, as of the last `advance`. The array is never changed afterwards."""

    def advance(self, t: float) -> float:
        """Go on to this time. Returns the seconds by which a wall clock is already past it, or 0."""

    def command(self, rows: Ints, setpoints: Floats) -> None:
        """From now these vehicles fly straight to their setpoints, along `guidance.Guidance`'s reference."""

    def land(self, rows: Ints) -> None:
        """These vehicles come straight down, and take no more setpoints."""

    def destroy(self, rows: Ints) -> None:
        """These simulated vehicles fall. One that may be real only lands."""

    def mishaps(self) -> list[tuple[int, str]]:
        """Vehicles that have left our control since the last call, each with a clause that says how."""
