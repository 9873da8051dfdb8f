"""The size of the quadrotor that a scenario gets, and how closely it flies."""

import math
from typing import NamedTuple

from meshflock.core.errors import InputError
from meshflock.core.graph import spanning_tree
from meshflock.scenario.scenario import Scenario

GRAVITY_M_S2 = 9.8
FULL_SPAN_M = 0.5
TOP_SPEED_M_S = 20.0
_SPANS_APART = 4
_LEAST_SCALE = 0.1


class Airframe(NamedTuple):
    """`models/quadrotor` at a scale. Times go with its square root, so every size flies alike in its own spans."""

    scale: float

    @classmethod
    def of(cls, scenario: Scenario) -> "Airframe":
        """The largest that leaves room between neighbours. Raises InputError if none can fly the scenario."""
        relay = scenario.settings.relay
        fastest = max(float(scenario.fleet.speeds_m_s.max()), relay.speed_m_s if relay else 0.0)
        if fastest > TOP_SPEED_M_S:
            raise InputError(
                f"the Gazebo quadrotor flies at up to {TOP_SPEED_M_S:g} m/s, and the scenario asks for {fastest:g}. "
                "Lower speed_m_s, or use the back end sim or ros."
            )
        full_m = _SPANS_APART * FULL_SPAN_M
        apart_m = scenario.separation_m or float(spanning_tree(scenario.formation.positions)[1].min(initial=full_m))
        if apart_m < _LEAST_SCALE * full_m:
            raise InputError(
                f"the smallest Gazebo quadrotor needs {_LEAST_SCALE * full_m:g} m between UAVs, and the scenario has "
                f"{apart_m:g} m. Raise swarm.separation_m and spread the formation, or use the back end sim or ros."
            )
        return cls(min(apart_m / full_m, 1.0))

    @property
    def span_m(self) -> float:
        return FULL_SPAN_M * self.scale

    @property
    def time_scale(self) -> float:
        return math.sqrt(self.scale)

    @property
    def step_s(self) -> float:
        """In whole microseconds, which Gazebo's clock counts exactly."""
        return round(0.02 * self.time_scale, 6)


def tracking_error_m(scenario: Scenario) -> float:
    """The most by which a vehicle is off the reference of `core.guidance`."""
    return 0.4 * Airframe.of(scenario).span_m


def settling_s(scenario: Scenario) -> float:
    """From the reference's arrival until the vehicle stays within a tenth of the tracking error."""
    return 1.5 * Airframe.of(scenario).time_scale
