"""What every agent derives alike from a snapshot and an order: the plan and the next snapshot."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from meshflock.agents.briefing import Briefing
from meshflock.agents.messages import NOT_YET, Times
from meshflock.agents.snapshot import RESOLUTION_M, Snapshot, to_centimetres, to_mask
from meshflock.core.arrays import Floats
from meshflock.core.graph import cluster_count
from meshflock.core.motion import towards
from meshflock.healing.planning import Plan, climb_clear, plan_healing
from meshflock.healing.problem import Problem


class Corridors(NamedTuple):
    """The straight lines on which the swarm's UAVs may be."""

    starts: Floats
    targets: Floats

    @classmethod
    def of_takeoff(cls, briefing: Briefing) -> "Corridors":
        return cls(briefing.first.positions - np.array([0, 0, briefing.takeoff_m]), briefing.first.positions)


@dataclass(frozen=True, eq=False)
class Leg:
    base: Snapshot
    target: Snapshot
    plan: Plan | None
    """None if the survivors were connected, so that only the list of the lost changes."""
    final: bool
    """False for a climb clear of the lost, which another leg must follow."""

    @property
    def corridors(self) -> Corridors:
        return Corridors(self.base.positions, self.target.positions)

    def as_flown(self, briefing: Briefing, times: Times) -> Snapshot:
        """After a stop, a UAV's place is where it would be had it started on time, whether or not it did."""
        if times.stop == NOT_YET:
            return self.target
        flown_m = (times.stop - times.start) * briefing.radio.phase_s * briefing.speed_m_s
        places = towards(self.base.positions, self.target.positions, flown_m)
        return Snapshot(self.target.epoch, to_centimetres(places), self.target.lost_bits)

    def duration(self, briefing: Briefing) -> int:
        return briefing.flight_phases(self.plan.longest_m) if self.plan else 0


def is_split(briefing: Briefing, snapshot: Snapshot) -> bool:
    return cluster_count(snapshot.positions[~snapshot.lost], briefing.sure_range_m) > 1


# Pure, so agents that share a process may share the result.
@functools.lru_cache(maxsize=8)
def derive_leg(briefing: Briefing, base: Snapshot, lost_bits: bytes, pinned_bits: bytes, planner: str) -> Leg:
    unmoved = Snapshot(base.epoch + 1, base.centimetres, lost_bits)
    if not is_split(briefing, unmoved):
        return Leg(base, unmoved, None, final=True)
    pinned = to_mask(pinned_bits, briefing.uavs)
    problem = Problem(
        base.positions, unmoved.lost, pinned, briefing.sure_range_m, briefing.margin_m, briefing.rules, RESOLUTION_M
    )
    plan = plan_healing(problem, planner)
    climb = None if plan.connected else climb_clear(problem)
    plan = climb or plan
    return Leg(base, Snapshot(unmoved.epoch, to_centimetres(plan.targets), lost_bits), plan, final=climb is None)
