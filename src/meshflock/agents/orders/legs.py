"""What every agent derives alike from a snapshot and an order: the plan and the next snapshot."""

import functools
import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from meshflock.agents.briefing import Briefing
from meshflock.agents.messages import MANUAL, NOT_YET, SURVEY, Terms, Times
from meshflock.agents.orders import agreement
from meshflock.agents.orders.schedules import Schedules, derive_schedules
from meshflock.agents.snapshot import RESOLUTION_M, Corridors, Snapshot, to_centimetres, to_mask, to_metres
from meshflock.core.arrays import Bools, Floats
from meshflock.core.graph import cluster_count, is_two_connected
from meshflock.core.motion import lengths, towards
from meshflock.healing.planners import planner_named
from meshflock.healing.planning import Plan, checked_plan, climb_clear, plan_healing
from meshflock.healing.problem import LearnedPlanner, Problem
from meshflock.safety.checker import Breach, breaches

# A leg that keeps this many separations from points a fifth of a separation apart keeps one from the line through them.
_CORRIDOR_STEP, _CORRIDOR_ROOM = 0.2, 1.006


@dataclass(frozen=True, eq=False)
class Leg:
    briefing: Briefing
    base: Snapshot
    target: Snapshot
    plan: Plan | None
    """None if nobody needs to fly, so that only what is known of the swarm changes."""
    final: bool
    """False if another leg should follow: after a climb clear of the lost, say."""

    @functools.cached_property
    def schedules(self) -> Schedules:
        return schedules_of(self.briefing, self.target)

    def prepared(self) -> "Leg":
        """With its schedules derived, which is work for a job and not for a step."""
        assert self.schedules
        return self

    @property
    def movers(self) -> Bools:
        return np.asarray((self.target.positions != self.base.positions).any(axis=1) & self.base.placed)

    @property
    def duration(self) -> int:
        return self.briefing.phases(self.plan.duration_s) if self.plan else 0

    def as_flown(self, times: Times) -> Snapshot:
        """After a stop, a UAV's place is where it would be had it started on time, whether or not it did."""
        if times.stop == NOT_YET:
            return self.target
        flown_m = (times.stop - times.start) * self.briefing.radio.phase_s * self.briefing.speeds_m_s
        places = towards(self.base.positions, self.target.positions, flown_m)
        return replace(self.target, centimetres=to_centimetres(places))


def schedules_of(briefing: Briefing, snapshot: Snapshot) -> Schedules:
    return derive_schedules(briefing, snapshot if snapshot.complete else None)


def needs_flight(briefing: Briefing, snapshot: Snapshot) -> bool:
    places, ranges = snapshot.positions[~snapshot.lost], briefing.sure_ranges_m[~snapshot.lost]
    return not is_two_connected(places, ranges) if briefing.two_connected else cluster_count(places, ranges) > 1


def learned_planner(name: str, weights: Path | None = None) -> LearnedPlanner | None:
    planner = None if name in (SURVEY, MANUAL) else planner_named(name, weights)
    return planner if isinstance(planner, LearnedPlanner) else None


def adapted_weights(briefing: Briefing, base: Snapshot, terms: Terms) -> bytes:
    """The station's half of a learned plan, as the order's attachment. Empty if the order needs none."""
    unmoved, planner = _unmoved(base, terms), learned_planner(terms.planner, briefing.planner_weights)
    if planner is None or not needs_flight(briefing, unmoved):
        return b""
    problem = _problem(briefing, unmoved, terms)
    weights = planner.adapt(problem)
    return agreement.hints(problem, planner.infer(problem, weights)) + weights


# Pure, so agents that share a process may share the result.
@functools.lru_cache(maxsize=8)
def derive_leg(briefing: Briefing, base: Snapshot, terms: Terms, attachment: bytes) -> Leg:
    """Raises ValueError if the attachment is not what the terms call for."""
    unmoved = _unmoved(base, terms)
    if terms.planner == SURVEY:
        surveyed = unmoved.after_placing(to_metres(attachment))
        return Leg(briefing, base, surveyed, None, final=surveyed.complete and not needs_flight(briefing, surveyed))
    if terms.planner == MANUAL:
        return _manual_leg(briefing, base, terms, to_metres(attachment))
    if not needs_flight(briefing, unmoved):
        return Leg(briefing, base, unmoved, None, final=True)
    problem = _problem(briefing, unmoved, terms)
    if planner := learned_planner(terms.planner, briefing.planner_weights):
        hints, weights = agreement.split(problem, attachment)
        plan = checked_plan(problem, agreement.agreed(problem, planner.infer(problem, weights), hints), terms.planner)
    else:
        plan = plan_healing(problem, terms.planner, briefing.planner_weights)
    # A network that fell short gets another try from where its plan ends.
    try_again = planner is not None and not plan.repaired and not plan.connected
    climb = None if plan.connected or try_again else climb_clear(problem)
    plan, targets = climb or plan, unmoved.positions.copy()
    targets[unmoved.placed] = plan.targets[: np.count_nonzero(unmoved.placed)]
    return Leg(briefing, base, unmoved.after_flying(targets), plan, final=not (climb or try_again))


def rules_broken(briefing: Briefing, snapshot: Snapshot, terms: Terms, targets: Floats) -> Breach:
    """By flying to these targets, of which there is one for every row."""
    problem = _problem(briefing, snapshot, terms)
    found = breaches(problem.rules, problem.positions, _with_obstacles(problem, targets[snapshot.placed]))
    return Breach(int(np.bitwise_or.reduce(found)))


def places_and_obstacles(briefing: Briefing, snapshot: Snapshot, terms: Terms) -> Floats:
    """Every row's place, then points along the corridors of those that may be off theirs."""
    corridors = snapshot.corridors(to_mask(terms.unsure_bits, briefing.uavs))
    return np.vstack((snapshot.positions, _along(corridors, briefing.rules.separation_m)))


def _manual_leg(briefing: Briefing, base: Snapshot, terms: Terms, targets: Floats) -> Leg:
    """Nobody flies if the legs, which were safe when they were asked for, no longer are."""
    unmoved = _unmoved(base, terms)
    free = ~(unmoved.lost | to_mask(terms.pinned_bits, briefing.uavs))
    targets = np.where(free[:, None], targets, unmoved.positions)
    if rules_broken(briefing, unmoved, terms, targets):
        targets = unmoved.positions
    problem = _problem(briefing, unmoved, terms)
    problem = replace(problem, pinned=np.zeros_like(problem.pinned))
    plan = checked_plan(problem, _with_obstacles(problem, targets[unmoved.placed]), "operator")
    target = unmoved.after_flying(targets)
    return Leg(briefing, base, target, replace(plan, reason=None), final=not needs_flight(briefing, target))


def _with_obstacles(problem: Problem, targets: Floats) -> Floats:
    return np.vstack((targets, problem.positions[len(targets) :]))


def _unmoved(base: Snapshot, terms: Terms) -> Snapshot:
    return replace(base, epoch=base.epoch + 1, lost_bits=terms.lost_bits)


def _problem(briefing: Briefing, snapshot: Snapshot, terms: Terms) -> Problem:
    """The UAVs whose places are known, then obstacles along the corridors of those that may be off their places."""
    rules, rows = briefing.rules, np.flatnonzero(snapshot.placed)
    obstacles = _along(snapshot.corridors(to_mask(terms.unsure_bits, briefing.uavs)), rules.separation_m)
    if len(obstacles):
        rules = replace(rules, separation_m=_CORRIDOR_ROOM * rules.separation_m)
    padded = np.pad(rows, (0, len(obstacles)), mode="edge")
    return Problem(
        positions=np.vstack((snapshot.positions[rows], obstacles)),
        lost=np.pad(snapshot.lost[rows], (0, len(obstacles)), constant_values=True),
        pinned=(briefing.pinned | to_mask(terms.pinned_bits, briefing.uavs))[padded],
        range_m=briefing.sure_ranges_m[padded],
        margin_m=briefing.margin_m,
        rules=rules,
        resolution_m=RESOLUTION_M,
        speeds_m_s=briefing.speeds_m_s[padded],
        two_connected=briefing.two_connected,
    )


def _along(corridors: Corridors, separation_m: float) -> Floats:
    points = [np.zeros((0, 3))]
    for start, target, length in zip(*corridors, lengths(corridors.targets - corridors.starts), strict=True):
        if length and separation_m:
            steps = math.ceil(length / (_CORRIDOR_STEP * separation_m))
            points.append(start + (np.arange(steps + 1) / steps)[:, None] * (target - start))
    return np.concatenate(points)
