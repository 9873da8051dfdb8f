"""The UAV, the ground station, the relay and the ground device, as state machines with no I/O."""
