# How much of the swarm's data one UAV holds.

# Simulated time.
builtin_interfaces/Time stamp
int64 packets

# Of which packets those are. UAVs that hold the same ones have the same digest.
int64 digest
