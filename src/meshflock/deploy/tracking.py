"""How closely PX4 follows its reference, for planners to allow for. docs/px4.md says how these were measured."""

TRACKING_ERROR_M = 1.0
"""The most by which a vehicle strays from its leg."""
SETTLING_S = 3.0
"""From the reference's arrival until the vehicle is at its target."""
