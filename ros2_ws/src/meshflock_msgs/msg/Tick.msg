# One active phase, from the radio to one batch, which replies with the Answer of the same number.
# The number 0 says that the run has ended.
uint64 number
int64 phase

# For each vehicle of the batch: x, y and z in metres, and 1 until it is destroyed.
float64[] positions
uint8[] alive

# Node heard_node[k] decoded frame heard_frame[k].
Frames frames
int64[] heard_frame
int64[] heard_node
