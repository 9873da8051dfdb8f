# A file that a UAV has decoded and checked against its hash.

# Simulated time.
builtin_interfaces/Time stamp
string name
uint8[] data
