# Radio frames, end to end. Frame k is data[offsets[k]:offsets[k + 1]].
uint8[] data
int64[] offsets
