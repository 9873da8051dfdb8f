"""The air-to-air channel."""

from collections.abc import Sequence

import numpy as np

from meshflock.core.arrays import Floats, Ints
from meshflock.core.compiled import compiled
from meshflock.radio.channel import Fates, Passage
from meshflock.radio.frames import bytes_on_air
from meshflock.radio.sinr import decoded_among, in_reach
from meshflock.radio.traffic import Outcome, Transmission


@compiled
def _mesh_fates(positions: Floats, sender_of_frame: Ints, ranges_m: Floats) -> tuple[Fates, Ints]:
    sending, row_of_frame = np.zeros(len(positions), np.bool_), np.empty_like(sender_of_frame)
    senders, count = np.empty_like(sender_of_frame), 0
    for frame, sender in enumerate(sender_of_frame):
        if not sending[sender]:
            sending[sender], senders[count] = True, sender
            count += 1
        row_of_frame[frame] = count - 1
    rows, listeners = in_reach(positions, senders[:count], ranges_m)
    decoded = decoded_among(positions, senders[:count], ranges_m, 0.0, listeners)
    fates = np.full((count, len(positions)), Outcome.OUT_OF_RANGE.value, np.int8)
    for row, listener in zip(rows, listeners):  # noqa: B905
        if decoded[listener] == senders[row]:
            fates[row, listener] = Outcome.DECODED.value
        else:
            fates[row, listener] = Outcome.DEAF.value if sending[listener] else Outcome.INTERFERENCE.value
    return fates, row_of_frame


class MeshChannel:
    """UAV to UAV under SINR. A sender's frames of one phase fare alike."""

    def __init__(self, uavs: int, range_m: float | Floats, frames_per_phase: int, frame_bytes: int) -> None:
        """`range_m` is one for all, or each UAV's by row."""
        self._listeners, self._ranges_m = np.arange(uavs), np.full(uavs, range_m, np.float64)
        self._frames_per_phase, self._frame_bytes = frames_per_phase, frame_bytes

    def carry(self, phase: int, sent: Sequence[Transmission], senders: Ints, positions: Floats) -> Passage:
        for index, (_, node, frame, _) in enumerate(sent):
            earlier = index - self._frames_per_phase
            if bytes_on_air(frame) > self._frame_bytes or (earlier >= 0 and sent[earlier].node == node):
                raise ValueError(f"node {node} sent more than a phase carries")
        fates, row_of_frame = _mesh_fates(positions[: len(self._listeners)], senders, self._ranges_m)
        return Passage(fates, row_of_frame, self._listeners, 1)
