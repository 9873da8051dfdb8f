"""The radio as a back end supplies it: frames go in with the true positions, and come out where they were decoded."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from meshflock.core.arrays import Bools, Floats, Ints
from meshflock.core.compiled import compiled
from meshflock.core.draws import mix, stream, uniform
from meshflock.radio.frames import bytes_on_air
from meshflock.radio.learning_links import LearningLinks
from meshflock.radio.sinr import decoded_sender, headroom, strength
from meshflock.radio.timing import GroundTurns, ground_slots_taken, phases_in
from meshflock.radio.traffic import SILENCE, Channel, Heard, Outcome, Transmission

Fates = NDArray[np.int8]
NOT_LISTENING = -1


class Passage(NamedTuple):
    """What a channel makes of one phase's frames, before random loss."""

    fates: Fates
    """An Outcome or NOT_LISTENING, for each row of `row_of_frame` and each listener."""
    row_of_frame: Ints
    listeners: Ints
    phases: int
    """The airtime."""


class ChannelModel(Protocol):
    def carry(self, phase: int, sent: Sequence[Transmission], senders: Ints, positions: Floats) -> Passage:
        """`sent` is in order of node, and `senders` holds each frame's node."""


@compiled
def _mesh_fates(positions: Floats, sender_of_frame: Ints, range_m: float) -> tuple[Fates, Ints]:
    sending, row_of_frame = np.zeros(len(positions), np.bool_), np.empty_like(sender_of_frame)
    senders, count = np.empty_like(sender_of_frame), 0
    for frame, sender in enumerate(sender_of_frame):
        if not sending[sender]:
            sending[sender], senders[count] = True, sender
            count += 1
        row_of_frame[frame] = count - 1
    decoded = decoded_sender(positions, senders[:count], range_m, 0.0)
    fates = np.empty((count, len(positions)), np.int8)
    for row, sender in enumerate(senders[:count]):
        for listener in range(len(positions)):
            if decoded[listener] == sender:
                fates[row, listener] = Outcome.DECODED.value
            elif headroom(strength(positions, sender, listener, range_m, 0.0)) < 0:
                fates[row, listener] = Outcome.OUT_OF_RANGE.value
            else:
                fates[row, listener] = Outcome.DEAF.value if sending[listener] else Outcome.INTERFERENCE.value
    return fates, row_of_frame


class MeshChannel:
    """UAV to UAV under SINR. A sender's frames of one phase fare alike."""

    def __init__(self, uavs: int, range_m: float, frames_per_phase: int, frame_bytes: int) -> None:
        self._listeners = np.arange(uavs)
        self._range_m, self._frames_per_phase, self._frame_bytes = range_m, frames_per_phase, frame_bytes

    def carry(self, phase: int, sent: Sequence[Transmission], senders: Ints, positions: Floats) -> Passage:
        for index, (_, node, frame, _) in enumerate(sent):
            earlier = index - self._frames_per_phase
            if bytes_on_air(frame) > self._frame_bytes or (earlier >= 0 and sent[earlier].node == node):
                raise ValueError(f"node {node} sent more than a phase carries")
        fates, row_of_frame = _mesh_fates(positions[: len(self._listeners)], senders, self._range_m)
        return Passage(fates, row_of_frame, self._listeners, 1)


class GroundChannel:
    """The station to every vehicle and back, at any distance. Frames whose slots overlap are all lost."""

    def __init__(self, station: int, turns: GroundTurns) -> None:
        self._listeners, self._turns = np.arange(station + 1), turns
        self._fates = np.full((4, station + 1), NOT_LISTENING, np.int8)  # down, up; down, up in a collision
        self._fates[0, :station] = self._fates[1, station] = Outcome.DECODED
        self._fates[2, :station] = self._fates[3, station] = Outcome.INTERFERENCE

    def carry(self, phase: int, sent: Sequence[Transmission], senders: Ints, positions: Floats) -> Passage:
        spans = [range(each.slot, each.slot + ground_slots_taken(each.frame)) for each in sent]
        if phase % self._turns.turn or any(span.stop > self._turns.slots for span in spans):
            raise ValueError("a frame on the ground channel does not lie within a turn")
        users = [0] * self._turns.slots
        for span in spans:
            for slot in span:
                users[slot] += 1
        collided = np.array([max(users[span.start : span.stop]) > 1 for span in spans])
        return Passage(self._fates, (senders != self._listeners[-1]) + 2 * collided, self._listeners, self._turns.turn)


@dataclass(frozen=True)
class LearningChannel:
    """Ground devices and their relay. Links are drawn once a round, and senders go one after another."""

    links: LearningLinks
    relay: int
    first_device: int
    round_phases: int
    bits_per_phase: float
    seed: int

    def carry(self, phase: int, sent: Sequence[Transmission], senders: Ints, positions: Floats) -> Passage:
        up = self.links.draw(self.seed, phase // self.round_phases, positions[self.relay])
        devices = len(up) - 1
        return Passage(
            np.where(up, Outcome.DECODED, Outcome.OUT_OF_RANGE).astype(np.int8),
            np.where(senders == self.relay, devices, senders - self.first_device),
            np.append(np.arange(devices) + self.first_device, self.relay),
            phases_in(8 * sum(bytes_on_air(each.frame) for each in sent), self.bits_per_phase),
        )


@compiled
def _deliver(
    fates: Fates, rows: Ints, listeners: Ints, senders: Ints, alive: Bools, loss: float, key: int, tally: Ints
) -> tuple[Ints, Ints]:
    """Apply destruction and random loss, add every outcome to the tally, and list who decoded which frame."""
    most = 0
    for row in rows:
        for fate in fates[row]:
            most += fate == Outcome.DECODED.value
    frames, nodes, count, ordinal = np.empty(most, np.int64), np.empty(most, np.int64), 0, 0
    for frame, sender in enumerate(senders):
        ordinal = ordinal + 1 if frame and senders[frame - 1] == sender else 0
        frame_key = mix(mix(key, sender), ordinal)
        for column, listener in enumerate(listeners):
            outcome = int(fates[rows[frame], column])
            if outcome == NOT_LISTENING or listener == sender:
                continue
            if not alive[listener]:
                outcome = Outcome.DESTROYED.value
            elif outcome == Outcome.DECODED.value:
                if uniform(frame_key, listener) < loss:
                    outcome = Outcome.RANDOM_LOSS.value
                else:
                    frames[count], nodes[count] = frame, listener
                    count += 1
            tally[outcome] += 1
    return frames[:count], nodes[:count]


class Air:
    def __init__(self, channels: dict[Channel, ChannelModel], loss: float, seed: int) -> None:
        self._channels, self._loss = channels, loss
        self._keys = {channel: stream(seed, f"loss on {channel.name}") for channel in channels}
        self._arrivals: dict[int, Heard] = {}
        self.outcomes = np.zeros((len(Channel), len(Outcome)), np.int64)
        self.frames_sent = dict.fromkeys(channels, 0)
        self.bytes_sent = dict.fromkeys(channels, 0)

    def send(self, phase: int, sent: Sequence[Transmission], positions: Floats, alive: Bools) -> None:
        """Take all of a phase's frames at once. `alive` has an entry for every node; the destroyed send nothing."""
        by_channel: dict[Channel, list[Transmission]] = {}
        for each in sorted(sent, key=lambda each: each[:2]):
            if alive[each.node]:
                by_channel.setdefault(each.channel, []).append(each)
        for channel, its in by_channel.items():
            senders, frames = np.array([each.node for each in its]), [each.frame for each in its]
            fates, rows, listeners, phases = self._channels[channel].carry(phase, its, senders, positions)
            key = mix(self._keys[channel], phase)
            pairs = _deliver(fates, rows, listeners, senders, alive, self._loss, key, self.outcomes[channel])
            self.frames_sent[channel] += len(frames)
            self.bytes_sent[channel] += sum(map(bytes_on_air, frames))
            if heard := Heard(frames, *pairs):
                self._arrivals[phase + phases] = self._arrivals.get(phase + phases, SILENCE) + heard

    @property
    def arrival_phases(self) -> Sequence[int]:
        return list(self._arrivals)

    def arrivals(self, phase: int) -> Heard:
        """The frames whose airtime ends as this phase begins."""
        return self._arrivals.pop(phase, SILENCE)
