# Something that an agent reports for the record and the displays.

# Simulated time.
builtin_interfaces/Time stamp
string kind

# The number of the radio node that it concerns; a vehicle's is its row in the formation.
int64 node

# A JSON object.
string detail
uint8[] data
