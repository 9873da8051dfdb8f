"""Who sends in each mesh phase, as every UAV derives it from a snapshot."""

import functools
from pathlib import Path
from typing import NamedTuple

import numpy as np

from meshflock.agents.briefing import Briefing
from meshflock.agents.snapshot import Snapshot
from meshflock.dissemination.colouring import colouring
from meshflock.dissemination.methods import maker_named
from meshflock.dissemination.policies import by_id
from meshflock.dissemination.policy import COLD_METHOD, Knowledge, NeedsSnapshotError, Policy
from meshflock.dissemination.schedule import Layout, Schedule


class Schedules(NamedTuple):
    beacons: Schedule
    data: Policy
    method: str
    """The name of `data`."""


def _schedules(method: str, weights: Path | None, known: Knowledge, beacons: Schedule) -> Schedules:
    policy = maker_named(method, weights)(known)
    return Schedules(beacons, policy.answered_in(beacons) if isinstance(policy, Schedule) else policy, method)


# Pure, so agents that share a process may share the result.
@functools.lru_cache(maxsize=8)
def derive_schedules(briefing: Briefing, snapshot: Snapshot | None) -> Schedules:
    """With no snapshot yet, beacons go by turns that promise no listener, and a method that needs one stands back."""
    if snapshot is None:
        known = Knowledge(briefing.uavs)
        try:
            return _schedules(briefing.policy, briefing.policy_weights, known, by_id(known))
        except NeedsSnapshotError:
            return _schedules(COLD_METHOD, None, known, by_id(known))
    rows = np.flatnonzero(~snapshot.lost)
    layout = Layout(rows, snapshot.positions[rows], briefing.ranges_m[rows], briefing.doubt_m)
    beacons = colouring(layout)
    return _schedules(briefing.policy, briefing.policy_weights, Knowledge(briefing.uavs, layout, beacons), beacons)
