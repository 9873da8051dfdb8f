"""The radio as a back end supplies it: frames go in with the true positions, and come out where they were decoded."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter

import numpy as np

from meshflock.core.arrays import Bools, Floats, Ints
from meshflock.core.compiled import compiled
from meshflock.core.draws import mix, stream, uniform
from meshflock.radio.channel import NOT_LISTENING, ChannelModel, Fates
from meshflock.radio.frames import Kind, bytes_on_air, kind_of
from meshflock.radio.traffic import SILENCE, Channel, Heard, Outcome, Transmission

_BLOCK = 64


@compiled
def _in_range(fates: Fates, columns: Ints) -> int:
    """Fill `columns` with those of a row that are not out of range, and return how many there are."""
    count, far = 0, np.int8(Outcome.OUT_OF_RANGE.value)
    for start in range(0, len(fates), _BLOCK):
        block, differs = fates[start : start + _BLOCK], np.int8(0)
        for k in range(len(block)):
            differs = np.int8(differs | block[k] ^ far)
        for k in range(len(block) if differs else 0):
            columns[count] = start + k
            count += block[k] != far
    return count


@compiled
def _outcome(fate: int, alive: bool, cut: bool) -> int:
    return Outcome.DESTROYED.value if not alive else Outcome.OUTAGE.value if cut else fate


@compiled
def _deliver(
    fates: Fates,
    rows: Ints,
    listeners: Ints,
    senders: Ints,
    alive: Bools,
    cut: Bools,
    loss: float,
    key: int,
    tally: Ints,
) -> tuple[Ints, Ints]:
    """Apply destruction, outages and random loss, add every outcome to the tally, and list who decoded which frame.

    Most of a large swarm is out of a frame's range. So all are counted as such at once, and then the rest put right.
    """
    far, column_of = Outcome.OUT_OF_RANGE.value, np.full(len(alive), -1, np.int64)
    for column, listener in enumerate(listeners):
        tally[_outcome(far, alive[listener], cut[listener])] += len(senders)
        column_of[listener] = column
    frames, nodes, count = np.empty(len(listeners), np.int64), np.empty(len(listeners), np.int64), 0
    columns, near, ordinal = np.empty(len(listeners), np.int64), 0, 0
    for frame, sender in enumerate(senders):
        ordinal = ordinal + 1 if frame and senders[frame - 1] == sender else 0
        frame_key, row = mix(mix(key, sender), ordinal), fates[rows[frame]]
        if not frame or rows[frame] != rows[frame - 1]:
            near = _in_range(row, columns)
        if count + near > len(frames):
            frames, nodes = np.concatenate((frames, frames)), np.concatenate((nodes, nodes))
        tally[far] -= column_of[sender] >= 0 and row[column_of[sender]] == far
        for column in columns[:near]:
            listener = listeners[column]
            tally[_outcome(far, alive[listener], cut[listener])] -= 1
            if row[column] == NOT_LISTENING or listener == sender:
                continue
            outcome = _outcome(int(row[column]), alive[listener], cut[listener])
            if outcome == Outcome.DECODED.value:
                if uniform(frame_key, listener) < loss:
                    outcome = Outcome.RANDOM_LOSS.value
                else:
                    frames[count], nodes[count] = frame, listener
                    count += 1
            tally[outcome] += 1
    return frames[:count], nodes[:count]


class Air:
    def __init__(self, channels: dict[Channel, ChannelModel], loss: float, seed: int) -> None:
        self.channels, self._loss = channels, loss
        self._keys = {channel: stream(seed, f"loss on {channel.name}") for channel in channels}
        self._arrivals: dict[int, Heard] = {}
        self.outcomes = np.zeros((len(Channel), len(Outcome)), np.int64)
        self.frames_sent = {channel: Counter[int]() for channel in channels}
        """By the frame's kind, and so with `bytes_sent`."""
        self.bytes_sent = {channel: Counter[int]() for channel in channels}
        self.beacon_phases: dict[int, int] = {}
        """When each UAV last sent one."""

    def send(
        self, phase: int, sent: Sequence[Transmission], positions: Floats, alive: Bools, cut: Bools, late: bool = False
    ) -> None:
        """Take all of a phase's frames at once.

        `alive` is by node, and `cut` by channel and node. A node that is destroyed or cut off sends nothing. Mesh
        frames that are `late` are not decoded.
        """
        by_channel: dict[Channel, list[Transmission]] = {}
        for each in sorted(sent, key=itemgetter(0, 1)):
            if alive[each.node] and not cut[each.channel, each.node]:
                by_channel.setdefault(each.channel, []).append(each)
        for channel, its in by_channel.items():
            senders, frames = np.array([each.node for each in its]), [each.frame for each in its]
            fates, rows, listeners, phases = self.channels[channel].carry(phase, its, senders, positions)
            if late and channel == Channel.MESH:
                fates = np.where(fates == Outcome.DECODED, Outcome.LATE, fates).astype(np.int8)
            key = mix(self._keys[channel], phase)
            pairs = _deliver(
                fates, rows, listeners, senders, alive, cut[channel], self._loss, key, self.outcomes[channel]
            )
            if kind_of(frames[0]) == Kind.BEACON:
                self.beacon_phases.update(dict.fromkeys(senders.tolist(), phase))
            for kind, alike in groupby(frames, kind_of):
                sizes = list(map(bytes_on_air, alike))
                self.frames_sent[channel][kind] += len(sizes)
                self.bytes_sent[channel][kind] += sum(sizes)
            if heard := Heard(frames, *pairs):
                self._arrivals[phase + phases] = self._arrivals.get(phase + phases, SILENCE) + heard

    @property
    def arrival_phases(self) -> Sequence[int]:
        return list(self._arrivals)

    def arrivals(self, phase: int) -> Heard:
        """The frames whose airtime ends as this phase begins."""
        return self._arrivals.pop(phase, SILENCE)
