"""Flies the survivors step by step, as the papers do: all at once, until the first moment that they connect."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from meshflock.core.arrays import Bools, Floats, Ints
from meshflock.core.graph import clusters, links
from meshflock.core.motion import lengths, towards
from meshflock.core.stopwatch import Stopwatch
from meshflock.safety.geometry import TOLERANCE_M

Steer = Callable[[Floats, Ints], Floats]
"""Takes the survivors' places and clusters, and gives their places one step later."""


@dataclass(frozen=True, eq=False)
class Incident:
    """What a baseline may know."""

    positions: Floats
    """Every UAV, lost or not."""
    lost: Bools
    range_m: float
    box: Floats
    """The lowest and the highest corner of the swarm's airspace."""
    step_m: float = 1.0

    @property
    def starts(self) -> Floats:
        """The survivors' positions."""
        return self.positions[~self.lost]

    @property
    def centre(self) -> Floats:
        return np.asarray(self.box.mean(axis=0))

    @property
    def step_limit(self) -> int:
        """Enough to cross the box from corner to corner."""
        return math.ceil(math.dist(*self.box) / self.step_m)


@dataclass(frozen=True, eq=False)
class Flight:
    places: Floats
    """Of the survivors, at the end."""
    flown_m: Floats
    clusters: list[int]
    """At the start, and after each step."""
    separation_kept: bool
    planning_s: float
    """Spent on planning and on choosing each step."""

    @property
    def steps(self) -> int:
        return len(self.clusters) - 1

    @property
    def connected(self) -> bool:
        return self.clusters[-1] <= 1


def straight_to(targets: Floats, step_m: float) -> Steer:
    return lambda places, _: towards(places, targets, step_m + TOLERANCE_M)


def fly(incident: Incident, plan: Callable[[], Steer], separation_m: float = 0.0) -> Flight:
    """Fly until the survivors connect, all stand still or the steps run out. The separation is only watched."""
    places, kept, planning = incident.starts, True, Stopwatch()
    labels, flown = clusters(places, incident.range_m), np.zeros(len(places))
    counts = [len(np.unique(labels))]
    with planning:
        steer = plan()
    while counts[-1] > 1 and len(counts) <= incident.step_limit:
        with planning:
            after = steer(places, labels)
        if np.array_equal(after, places):
            break
        if kept and separation_m:
            kept = _stay_apart(places, after - places, separation_m)
        flown, places, labels = flown + lengths(after - places), after, clusters(after, incident.range_m)
        counts.append(int(labels.max()) + 1)
    return Flight(places, flown, counts, kept, planning.seconds)


def _stay_apart(places: Floats, moves: Floats, separation_m: float) -> bool:
    first, second = links(places, separation_m + 2 * float(lengths(moves).max())).T
    offsets, closing = places[first] - places[second], moves[first] - moves[second]
    when = np.clip(-(offsets * closing).sum(axis=1) / np.maximum((closing * closing).sum(axis=1), 1e-30), 0.0, 1.0)
    return bool((lengths(offsets + when[:, None] * closing) >= separation_m - TOLERANCE_M).all())
