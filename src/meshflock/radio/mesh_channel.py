"""The air-to-air channel."""

from collections.abc import Sequence

import numpy as np

from meshflock.core.arrays import Floats, Ints
from meshflock.core.compiled import compiled
from meshflock.radio.channel import Fates, Passage
from meshflock.radio.frames import bytes_on_air
from meshflock.radio.propagation import Model, chosen_model, receptions
from meshflock.radio.sinr import decoded_among, in_reach
from meshflock.radio.traffic import Outcome, Transmission
from meshflock.scenario.settings import Radio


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
        return self._passage(phase, senders, positions[: len(self._listeners)])

    def _passage(self, phase: int, senders: Ints, positions: Floats) -> Passage:
        return Passage(*_mesh_fates(positions, senders, self._ranges_m), self._listeners, 1)


class _ModelledChannel(MeshChannel):
    """A model may carry a signal any distance, so every link is judged."""

    def __init__(self, model: Model, radio: Radio, ranges_m: Floats, seed: int) -> None:
        super().__init__(len(ranges_m), ranges_m, radio.frames_per_phase, radio.frame_bytes)
        self._model, self._seed = model, seed

    def _passage(self, phase: int, senders: Ints, positions: Floats) -> Passage:
        senders, row_of_frame = np.unique(senders, return_inverse=True)
        decoded, audible = receptions(self._model, positions, senders, self._ranges_m, phase, self._seed)
        fates = np.full(audible.shape, Outcome.INTERFERENCE, np.int8)
        fates[:, senders] = Outcome.DEAF
        fates[~audible] = Outcome.OUT_OF_RANGE
        fates[decoded == senders[:, None]] = Outcome.DECODED
        return Passage(fates, row_of_frame, self._listeners, 1)


def mesh_channel(radio: Radio, ranges_m: Floats, seed: int) -> MeshChannel:
    """The one that a scenario chooses, in every back end."""
    if model := chosen_model(radio.model, radio.model_parameters):
        return _ModelledChannel(model, radio, ranges_m, seed)
    return MeshChannel(len(ranges_m), ranges_m, radio.frames_per_phase, radio.frame_bytes)
