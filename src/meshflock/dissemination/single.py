"""A policy written for one UAV: a plain class that is shown an Observation and says whether to send."""

from collections.abc import Callable
from typing import NamedTuple, Protocol
from weakref import WeakKeyDictionary

import numpy as np

from meshflock.core.arrays import Ints
from meshflock.core.draws import uniform
from meshflock.dissemination.local import ANYONE, LONG_AGO, SILENT, STALE, LocalTables
from meshflock.dissemination.policy import Knowledge

Vector = tuple[float, float, float]


class Seen(NamedTuple):
    """A UAV as a table has it."""

    row: int
    """In the formation."""
    position: Vector
    velocity: Vector
    held: int
    """How many packets."""
    sketch: int
    """A bit for each packet that it holds any part of, modulo 64."""
    age: int
    """Phases since it was so."""


class Observation(NamedTuple):
    """All that one UAV knows as a phase begins."""

    phase: int
    me: Seen
    neighbours: tuple[Seen, ...]
    """Up to 16, in order of row."""
    range_m: float
    wanted: int
    """How many packets it takes there to be."""
    since_sending: int | None
    """In phases, or None if it never has; likewise the next two."""
    since_hearing: int | None
    since_gaining: int | None
    draw: float
    """Uniform in [0, 1), new for each UAV and phase, and repeated by the seed."""
    known: Knowledge


class Decider(Protocol):
    def sends(self, observation: Observation) -> bool: ...


def observation_of(tables: LocalTables, phase: int, uav: int, known: Knowledge) -> Observation:
    own = tables.own[uav]
    me, *others = (
        Seen(row, (x / 100, y / 100, z / 100), (float(vx), float(vy), float(vz)), held, sketch, phase - seen)
        for row, _, seen, x, y, z, vx, vy, vz, held, sketch in tables.rows[uav, : own["rows"]].tolist()
    )
    sent, heard, gained = (
        None if own[moment] == LONG_AGO else phase - int(own[moment]) for moment in ("sent_at", "heard_at", "gained_at")
    )
    neighbours = tuple(sorted(each for each in others if each.age <= STALE))
    range_m, draw = float(own["range_cm"]) / 100, uniform(own["key"], phase)
    return Observation(phase, me, neighbours, range_m, int(own["wanted"]), sent, heard, gained, draw, known)


class EachAlone:
    """Gives every UAV an instance of its own, which may so remember what it has seen."""

    reads_rows = True

    def __init__(self, new: Callable[[], Decider], known: Knowledge) -> None:
        self._new, self._known = new, known
        # Agents that share a process share a policy, but never their tables.
        self._deciders: WeakKeyDictionary[LocalTables, dict[int, Decider]] = WeakKeyDictionary()

    def choose(self, phase: int, tables: LocalTables, uavs: Ints) -> Ints:
        deciders, addressees = self._deciders.setdefault(tables, {}), np.empty(len(uavs), np.int64)
        for index, uav in enumerate(uavs.tolist()):
            if uav not in deciders:
                deciders[uav] = self._new()
            sends = deciders[uav].sends(observation_of(tables, phase, uav, self._known))
            if not isinstance(sends, bool | np.bool_):
                raise TypeError(f"`sends` must return True or False, not {sends!r}")
            addressees[index] = ANYONE if sends else SILENT
        return addressees
