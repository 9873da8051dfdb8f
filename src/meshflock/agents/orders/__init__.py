"""An order, and all that the station and every UAV derive alike from it."""
