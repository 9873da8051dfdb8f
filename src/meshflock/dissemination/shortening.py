"""Shortens a gossip schedule by local search: drop a phase, then mend the pairs of UAVs that this has parted.

Only basic arithmetic and a fixed number of moves go into it, so every UAV derives the same schedule.
"""

import numpy as np

from meshflock.core.arrays import Bools, Ints, Words
from meshflock.core.bits import bit_count
from meshflock.core.compiled import compiled
from meshflock.core.draws import mix, uniform
from meshflock.dissemination.senders import Gains, sources

_MOVES_A_UAV = 2500
_WORK_BUDGET = 1_500_000_000  # moves, times the square of the size
_AIMED_SHARE = 0.05  # of the moves, those that join a parted pair
_FIRST_HEAT, _LAST_HEAT = 1.4, 0.5


@compiled
def _pairs_met(source: Ints, first: int, known: Words, after: Words) -> int:
    """Replay from phase `first`, given what each UAV knows before it. `after[t]` becomes the state before phase t."""
    words, count = known.shape
    met, before = 0, known
    for phase in range(first, len(source)):
        for word in range(words):
            old, new, heard = before[word], after[phase + 1, word], source[phase]
            for uav in range(count):
                new[uav] = old[uav] | old[np.uint64(heard[uav])]
        before = after[phase + 1]
    for word in range(words):
        for uav in range(count):
            met += bit_count(before[word, uav])
    return met


@compiled
def _decode(gains: Gains, sending: Bools, source: Ints) -> None:
    """A UAV that decodes nobody is its own source, which keeps the replay free of branches."""
    for uav, sender in enumerate(sources(gains, sending)[0]):
        source[uav] = sender if sender >= 0 else uav


@compiled
def _missing_link(source: Ints, states: Words, goal: Words, pairs: Ints, key: int) -> tuple[int, int, int]:
    """A phase, sender and listener whose reception would join some pair that is parted; phase -1 if there is none."""
    phases, count = source.shape
    chosen, parted = (0, 0), 0
    for word in range(len(goal)):
        for uav in range(count):
            if goal[word, uav] != states[phases, word, uav]:
                parted += 1
                if mix(key, parted) % parted == 0:
                    chosen = word, uav
    word, target = chosen
    lacking = goal[word, target] & ~states[phases, word, target]
    for _ in range(mix(key, 0) % bit_count(lacking)):
        lacking &= lacking - np.uint64(1)
    bit = lacking & ~(lacking - np.uint64(1))
    # The first phase in which each UAV could send the packet, and the last in which hearing it would be in time.
    earliest, latest = np.zeros(count, np.int64), np.full(count, -1, np.int64)
    latest[target] = phases - 1
    for phase in range(phases - 1, -1, -1):
        for uav in range(count):
            earliest[uav] += not states[phase, word, uav] & bit
            if latest[uav] >= phase:
                latest[source[phase, uav]] = max(latest[source[phase, uav]], phase - 1)
    link, options = (-1, 0, 0), 0
    for sender, listener in pairs:
        span = latest[listener] - earliest[sender] + 1
        if span > 0:
            options += span
            draw = mix(key, count * len(goal) + options) % options
            if draw < span:
                link = earliest[sender] + draw, sender, listener
    return link


@compiled
def _make_room(gains: Gains, sending: Bools, sender: int, listener: int) -> None:
    """Let the listener decode the sender, by silencing the loudest others."""
    sending[sender] = sending[listener] = False
    while True:
        heard, loudest = 0.0, listener
        for uav in range(len(sending)):
            if sending[uav]:
                heard += gains.signal[uav, listener]
                if gains.signal[uav, listener] > gains.signal[loudest, listener]:
                    loudest = uav
        if heard <= gains.bearable[sender, listener]:
            break
        sending[loudest] = False
    sending[sender] = True


@compiled
def _nudge(sending: Bools, pairs: Ints, bounds: Ints, key: int) -> None:
    """Drop a sender, hand its turn to a neighbour, or add one."""
    senders, kind = np.flatnonzero(sending), mix(key, 1) % 4
    if kind == 0 or not len(senders):
        sending[mix(key, 2) % len(sending)] = True
        return
    sender = senders[mix(key, 2) % len(senders)]
    sending[sender] = False
    if kind > 1 and bounds[sender + 1] > bounds[sender]:
        sending[pairs[bounds[sender] + mix(key, 3) % (bounds[sender + 1] - bounds[sender]), 1]] = True


@compiled
def _mend(
    gains: Gains, sending: Bools, source: Ints, states: Words, goal: Words, pairs: Ints, moves: int, budget: int
) -> int:
    """Anneal until every pair is met. Returns the moves left, or -1 if they ran out first."""
    bounds, trial = np.searchsorted(pairs[:, 0], np.arange(source.shape[1] + 1)), states.copy()
    wanted = _pairs_met(source[:0], 0, goal, trial)
    parted = wanted - _pairs_met(source, 0, states[0], states)
    while parted and moves:
        key, phase, sender, listener = mix(len(source), moves), -1, 0, 0
        moves -= 1
        if uniform(key, 4) < _AIMED_SHARE:
            phase, sender, listener = _missing_link(source, states, goal, pairs, mix(key, 5))
        if phase >= 0:
            changed = sending[phase].copy()
            _make_room(gains, changed, sender, listener)
        else:
            phase = mix(key, 6) % len(source)
            changed = sending[phase].copy()
            _nudge(changed, pairs, bounds, key)
        before = source[phase].copy()
        _decode(gains, changed, source[phase])
        now = wanted - _pairs_met(source, phase, states[phase], trial)
        heat = _LAST_HEAT + (_FIRST_HEAT - _LAST_HEAT) * moves / budget
        if np.sqrt(now) - np.sqrt(parted) <= heat * (1 / np.sqrt(np.sqrt(uniform(key, 7))) - 1):
            parted = now
            for uav in range(len(changed)):
                sending[phase, uav] = changed[uav]
            _pairs_met(source, phase, states[phase], states)
        else:
            for uav in range(len(before)):
                source[phase, uav] = before[uav]
    return -1 if parted else moves


def shortened(gains: Gains, sending: Bools) -> Bools:
    """`sending` has a line for each phase. The result joins the same pairs."""
    count = sending.shape[1]
    moves = budget = min(_MOVES_A_UAV * count, _WORK_BUDGET // count**2)
    rows, pairs = np.arange(count), np.argwhere(gains.bearable >= 0).copy()
    states = np.zeros((len(sending) + 1, -(-count // 64), count), np.uint64)
    states[0, rows // 64, rows] = np.uint64(1) << (rows % 64).astype(np.uint64)
    source = np.empty(sending.shape, np.int64)
    for phase, senders in enumerate(sending):
        _decode(gains, senders, source[phase])
    _pairs_met(source, 0, states[0], states)
    goal = states[-1].copy()
    while len(sending) > 1:
        least_needed = np.argmax(
            [_pairs_met(np.delete(source, phase, axis=0), 0, states[0], states) for phase in range(len(source))]
        )
        shorter, source = np.delete(sending, least_needed, axis=0), np.delete(source, least_needed, axis=0)
        moves = _mend(gains, shorter, source, states, goal, pairs, moves, budget)
        if moves < 0:
            break
        sending = shorter
    return sending
