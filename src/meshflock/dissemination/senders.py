"""Chooses who sends together in one phase, given what each reception would be worth."""

from typing import NamedTuple

import numpy as np

from meshflock.core.arrays import Bools, Floats, Ints
from meshflock.core.compiled import compiled
from meshflock.radio.sinr import headroom, strength


class Gains(NamedTuple):
    """For each sender and listener."""

    signal: Floats
    """At its strongest."""
    bearable: Floats
    """The interference that the signal bears at its weakest; negative if there is no link."""


@compiled
def channel_gains(positions: Floats, ranges_m: Floats, doubt_m: float) -> Gains:
    count = len(positions)
    signal, bearable = np.zeros((count, count)), np.full((count, count), -1.0)
    for sender in range(count):
        for listener in range(count):
            if listener != sender:
                signal[sender, listener] = strength(positions, sender, listener, ranges_m, -doubt_m)
                bearable[sender, listener] = headroom(strength(positions, sender, listener, ranges_m, doubt_m))
    return Gains(signal, bearable)


@compiled
def sources(gains: Gains, sending: Bools) -> tuple[Ints, Floats]:
    """Whom each UAV decodes, or -1; and the sum of the signals that reach it."""
    count = len(sending)
    source, heard, senders = np.full(count, -1, np.int64), np.zeros(count), np.flatnonzero(sending)
    for sender in senders:
        for uav in range(count):
            heard[uav] += gains.signal[sender, uav]
    for sender in senders:
        for uav in range(count):
            if heard[uav] - gains.signal[sender, uav] <= gains.bearable[sender, uav] and not sending[uav]:
                source[uav] = sender
    return source, heard


@compiled
def _decoded_worth(worth: Floats, source: Ints) -> float:
    total = 0.0
    for uav, sender in enumerate(source):
        if sender >= 0:
            total += worth[sender, uav]
    return total


@compiled
def margins(worth: Floats, gains: Gains, sending: Bools) -> Floats:
    """For each UAV, how much more is decoded if it sends than if it listens, while the others do as they do."""
    count, (source, heard) = len(sending), sources(gains, sending)
    now, spare, result = np.zeros(count), np.full(count, -1.0), np.empty(count)
    for uav, sender in enumerate(source):
        if sender >= 0:
            now[uav], spare[uav] = (
                worth[sender, uav],
                gains.bearable[sender, uav] + gains.signal[sender, uav] - heard[uav],
            )
        if sending[uav]:
            heard[uav] = np.inf
    total, at_stake = now.sum(), np.flatnonzero(now)
    for uav in range(count):
        if sending[uav]:
            sending[uav] = False
            result[uav] = total - _decoded_worth(worth, sources(gains, sending)[0])
            sending[uav] = True
            continue
        margin, bearable, signal = -now[uav], gains.bearable[uav], gains.signal[uav]
        for listener in range(count):
            if heard[listener] <= bearable[listener]:
                margin += worth[uav, listener]
        for other in at_stake:
            margin -= now[other] * (signal[other] > spare[other])
        result[uav] = margin
    return result


@compiled
def improve(worth: Floats, gains: Gains, sending: Bools) -> None:
    """Add or drop the sender that gains most, until none does."""
    for _ in range(2 * len(sending)):
        change = np.where(sending, -1.0, 1.0) * margins(worth, gains, sending)
        best = change.argmax()
        if change[best] <= 1e-12:
            return
        sending[best] = not sending[best]
