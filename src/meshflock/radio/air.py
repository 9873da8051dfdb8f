"""The radio as a back end supplies it: frames go in with the true positions, and come out where they were decoded."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from meshflock.core.arrays import Bools, Floats, Ints
from meshflock.core.compiled import compiled
from meshflock.core.draws import mix, stream, uniform
from meshflock.radio.channel import NOT_LISTENING, ChannelModel, Fates
from meshflock.radio.frames import Kind, bytes_on_air, kind_of
from meshflock.radio.traffic import SILENCE, Channel, Heard, Outcome, Transmission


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
    """Apply destruction, outages and random loss, add every outcome to the tally, and list who decoded which frame."""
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
            elif cut[listener]:
                outcome = Outcome.OUTAGE.value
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
        for each in sorted(sent, key=lambda each: each[:2]):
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
            frames_sent, bytes_sent = self.frames_sent[channel], self.bytes_sent[channel]
            for frame in frames:
                frames_sent[kind_of(frame)] += 1
                bytes_sent[kind_of(frame)] += bytes_on_air(frame)
            if heard := Heard(frames, *pairs):
                self._arrivals[phase + phases] = self._arrivals.get(phase + phases, SILENCE) + heard

    @property
    def arrival_phases(self) -> Sequence[int]:
        return list(self._arrivals)

    def arrivals(self, phase: int) -> Heard:
        """The frames whose airtime ends as this phase begins."""
        return self._arrivals.pop(phase, SILENCE)
