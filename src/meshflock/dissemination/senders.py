"""Chooses who sends together in one phase, given what each reception would be worth."""

from typing import NamedTuple

import numpy as np

from meshflock.core.arrays import Bools, Floats, Ints
from meshflock.core.compiled import compiled
from meshflock.radio.sinr import headroom, strength

_LOWERING = 0.9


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
        change = margins(worth, gains, sending)
        for sender in np.flatnonzero(sending):  # np.where would take over a second to compile
            change[sender] = -change[sender]
        best = change.argmax()
        if change[best] <= 1e-12:
            return
        sending[best] = not sending[best]


@compiled
def fill(worth: Floats, gains: Gains, pairs: Ints, sending: Bools) -> None:
    """Add senders to an empty phase, those that gain most first. `pairs` are the links, in order of sender.

    A sender's margin seldom rises as others join, so it is worked out again only if its last one would do.
    """
    count, bar = len(sending), np.inf
    heard, now, spare, last = np.zeros(count), np.zeros(count), np.zeros(count), np.full(count, np.inf)
    bounds, at_stake = np.searchsorted(pairs[:, 0], np.arange(count + 1)), np.flatnonzero(now)
    while bar > 1e-12:
        for uav in np.flatnonzero(last >= bar):
            signal, bearable, listeners = (
                gains.signal[uav],
                gains.bearable[uav],
                pairs[bounds[uav] : bounds[uav + 1], 1],
            )
            last[uav] = -now[uav]
            for listener in listeners:
                last[uav] += worth[uav, listener] * (heard[listener] <= bearable[listener])
            for other in at_stake[: len(at_stake) * (last[uav] > 0)]:
                last[uav] -= now[other] * (signal[other] > spare[other])
            if last[uav] < bar:
                continue
            sending[uav], last[uav], now[uav], heard[uav] = True, 0.0, 0.0, np.inf
            for other in at_stake:
                spare[other] -= signal[other]
                now[other] *= spare[other] >= 0
            for listener in listeners:
                if heard[listener] <= bearable[listener]:
                    now[listener], spare[listener] = worth[uav, listener], bearable[listener] - heard[listener]
            heard += signal
            at_stake = np.flatnonzero(now)
        bar = _LOWERING * last.max()
