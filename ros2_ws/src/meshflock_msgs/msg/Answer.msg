# What a batch did in the phase of the Tick with this number.
uint64 number

# The next phase in which the batch must be stepped even if it hears nothing.
int64 wake

# For each frame sent: its channel, its node and its slot, as in meshflock.radio.traffic.Transmission.
Frames frames
int64[] senders

# For each vehicle of the batch: x, y and z in metres. Empty if nothing changed.
float64[] setpoints

# For each UAV of the batch: packets held, and a digest of which. Empty if nothing changed.
int64[] holdings

Event[] events

# The nodes that start to land.
int64[] landing
