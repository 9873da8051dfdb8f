"""Policies say who sends in each data phase. They are found by name in the entry point group `meshflock.policies`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from meshflock.core.errors import InputError
from meshflock.dissemination.colouring import colouring
from meshflock.dissemination.gossip import gossip
from meshflock.dissemination.schedule import Layout, Schedule, Turn

LARGEST_GOSSIP = 200


@dataclass(frozen=True)
class Knowledge:
    """What every UAV knows before it has heard a frame."""

    uavs: int
    layout: Layout | None = None
    """None on a cold start."""
    beacons: Schedule | None = None


Policy = Callable[[Knowledge], Schedule]


def from_snapshot(known: Knowledge) -> Schedule:
    """UAVs far enough apart send at once."""
    if known.layout is None:
        raise InputError("the method 'schedule' needs the snapshot, which a cold start lacks. Choose 'turns'.")
    if len(known.layout.rows) <= LARGEST_GOSSIP:
        return gossip(known.layout, known.beacons)
    return known.beacons or colouring(known.layout)


def by_id(known: Knowledge) -> Schedule:
    """One sender a phase, in the order of the formation's rows."""
    if known.layout is None:
        return Schedule([Turn(np.array([row])) for row in range(known.uavs)])
    return Schedule.of(known.layout, [np.array([place]) for place in range(len(known.layout.rows))])
