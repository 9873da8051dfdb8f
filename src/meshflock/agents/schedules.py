"""Who sends in each mesh phase, as every UAV derives it from a snapshot."""

import functools
from typing import NamedTuple

import numpy as np

from meshflock.agents.briefing import Briefing
from meshflock.agents.snapshot import Snapshot
from meshflock.core import plugins
from meshflock.dissemination.colouring import colouring
from meshflock.dissemination.policies import Knowledge, Policy, by_id
from meshflock.dissemination.schedule import Layout, Schedule


class Schedules(NamedTuple):
    beacons: Schedule
    data: Schedule


# Pure, so agents that share a process may share the result.
@functools.lru_cache(maxsize=8)
def derive_schedules(briefing: Briefing, snapshot: Snapshot | None) -> Schedules:
    """With no snapshot yet, UAVs take turns, and no turn promises a listener."""
    if snapshot is None:
        turns = by_id(Knowledge(briefing.uavs))
        return Schedules(turns, turns)
    rows = np.flatnonzero(~snapshot.lost)
    layout = Layout(rows, snapshot.positions[rows], np.full(len(rows), briefing.radio.range_m), briefing.doubt_m)
    beacons = colouring(layout)
    policy: Policy = plugins.load("policies", briefing.policy)
    return Schedules(beacons, policy(Knowledge(briefing.uavs, layout, beacons)).answered_in(beacons))
