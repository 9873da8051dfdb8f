"""How closely PX4 follows its reference, for planners to allow for. docs/px4.md has the measurements behind these."""

from meshflock.core.guidance import smoothing_s
from meshflock.scenario.scenario import Scenario
from meshflock.sim.backend import Handling

TRACKING_ERROR_M = 2.0
"""The most by which a vehicle strays from its leg."""
SETTLING_S = 4.0
"""From when the reference is due at its target until the vehicle stays within that error of it."""


def handling(scenario: Scenario) -> Handling:
    return Handling(TRACKING_ERROR_M, float(smoothing_s(scenario.fleet.speeds_m_s).max()) + SETTLING_S)
