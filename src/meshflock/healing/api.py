"""Plan one healing from a formation and a list of lost ids: what `meshflock heal` does."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from meshflock.core import plugins
from meshflock.core.errors import InputError, did_you_mean
from meshflock.core.motion import whole_steps
from meshflock.healing import request
from meshflock.healing.baselines.catalog import prepared
from meshflock.healing.baselines.flight import Incident, fly
from meshflock.healing.planners import planner_named
from meshflock.healing.planning import Plan, measured_plan, plan_healing
from meshflock.healing.problem import LearnedPlanner, Problem
from meshflock.safety.checker import Rules
from meshflock.scenario.formation import Formation, link_margin
from meshflock.scenario.healers import BASELINES

MAX_BASELINE_SURVIVORS = 1_000
MAX_BASELINE_STEPS = 20_000


@dataclass(frozen=True, eq=False)
class Healing:
    """The result of `heal`. A step is one second of flight."""

    targets: dict[str, list[float]]
    """Where each survivor flies, by id, in the formation's order."""
    plan: Plan
    """For a baseline, its flight as measured; that has not passed the safety checker."""
    planning_s: float
    separation_kept: bool
    """Among the survivors. Only a baseline can break it."""
    lost_avoided: bool
    """Whether the flights were also planned to keep the separation from the lost UAVs' last places."""

    @property
    def ok(self) -> bool:
        """Whether the survivors safely meet the whole goal."""
        return self.reason is None

    @property
    def reason(self) -> str | None:
        """If not `ok`, the constraint in the way and the cure."""
        return self.plan.reason

    @property
    def steps(self) -> int:
        """Until the last UAV arrives."""
        return whole_steps(self.plan.duration_s)

    @property
    def lower_bound(self) -> int:
        """No plan that keeps the margin takes fewer steps."""
        return whole_steps(self.plan.lower_bound_s)

    def as_json(self) -> dict[str, Any]:
        return {
            "ok": self.ok,
            "reason": self.reason,
            "method": self.plan.method,
            "repaired": self.plan.repaired,
            "connected": self.plan.connected,
            "two_connected": self.plan.two_connected,
            "clusters": self.plan.clusters,
            "separation_kept": self.separation_kept,
            "lost_avoided": self.lost_avoided,
            "steps": self.steps,
            "lower_bound": self.lower_bound,
            "longest_m": self.plan.longest_m,
            "total_m": self.plan.total_m,
            "planning_s": self.planning_s,
            "targets": self.targets,
        }


def methods() -> list[str]:
    """The installed planners, the default first, and then the baselines."""
    return [*sorted(plugins.names("healing_planners"), key=lambda name: name != "direct"), *BASELINES]


def heal(
    formation: Formation,
    lost: request.Ids,
    range_m: float,
    *,
    speed_m_s: float = 1.0,
    margin_m: float | None = None,
    separation_m: float | None = None,
    method: str = "direct",
    weights: Path | None = None,
    pinned: request.Ids = (),
    own_speeds_m_s: request.ById | None = None,
    own_ranges_m: request.ById | None = None,
    two_connected: bool = False,
    fence: request.Corners | None = None,
    no_fly: Sequence[request.Corners] = (),
    floor_m: float | None = None,
    ceiling_m: float | None = None,
    lost_are_obstacles: bool | None = None,
) -> Healing:
    """Plan straight flights, all starting at once, that connect the survivors in the least time.

    A planner's plan is always safe; `ok` says whether it meets the goal. A baseline flies its own way instead.

    Args:
        formation: Every UAV, before the loss.
        lost: The ids of the lost UAVs.
        range_m: The distance up to which two UAVs have a link.
        speed_m_s: The speed of every UAV.
        margin_m: How far inside the range every needed link must end; 5% of the least range by default.
        separation_m: The least distance between any two legs; by default 5 m, or the formation's least spacing
            if that is smaller.
        method: The name of an installed healing planner, or of a baseline.
        weights: The file or folder of a learned planner's weights, in place of those that come with it.
        pinned: The ids of survivors that must not move.
        own_speeds_m_s: By id, speeds that differ from `speed_m_s`.
        own_ranges_m: By id, ranges that differ from `range_m`. A link needs both ends in range.
        two_connected: Whether the network must also survive any one more loss.
        fence: The (east, north) corners of a polygon that no leg may leave.
        no_fly: Polygons that no leg may enter.
        floor_m: The least height; by default that of the formation's lowest UAV.
        ceiling_m: The greatest height; by default there is none.
        lost_are_obstacles: Whether legs also keep the separation from the lost UAVs' last places. By default they
            do, unless that alone keeps the direct planner from its goal; `lost_avoided` tells which.

    Raises:
        InputError: For an unknown or repeated id, an unknown method, a value out of bounds, no survivor, or a UAV
            that starts where it may not fly.
    """
    if method not in methods():
        raise InputError(f"{method!r} is no installed healing planner or baseline. {did_you_mean(method, methods())}")
    formation = replace(formation, positions=np.asarray(formation.positions, np.float64))
    ranges = request.by_row(formation, "range", range_m, own_ranges_m)
    if margin_m is not None:
        request.amount("margin", margin_m, zero_allowed=True)
    problem = Problem(
        positions=formation.positions,
        lost=request.marked(formation, lost, "lost"),
        pinned=request.marked(formation, pinned, "pinned"),
        range_m=ranges,
        margin_m=link_margin(float(ranges.min(initial=np.inf)), margin_m),
        rules=request.rules_for(formation, separation_m, floor_m, ceiling_m, fence, no_fly),
        speeds_m_s=request.by_row(formation, "speed", speed_m_s, own_speeds_m_s),
        two_connected=two_connected,
    )
    request.require_legal_starts(formation, problem)
    survivors = [name for name, gone in zip(formation.ids, problem.lost, strict=True) if not gone]
    if not survivors:
        raise InputError("every UAV is lost, so there is nothing to heal. Leave at least one out of the lost.")
    if method not in BASELINES:
        return _planned(problem, method, weights, survivors, lost_are_obstacles)
    if (
        any(map(len, (pinned, no_fly)))
        or own_speeds_m_s
        or own_ranges_m
        or two_connected
        or weights
        or fence is not None
    ):
        raise InputError(
            f"the baseline {method!r} knows nothing of pinned UAVs, own speeds or ranges, polygons, a second path "
            "or weights. Leave those out, or use the 'direct' planner."
        )
    return _flown(problem, method, survivors)


def _planned(
    problem: Problem, method: str, weights: Path | None, survivors: list[str], lost_are_obstacles: bool | None
) -> Healing:
    _load_code(method, weights)
    began = time.perf_counter()
    avoided = lost_are_obstacles is not False
    plan = plan_healing(problem if avoided else problem.without_lost(), method, weights)
    if plan.reason and lost_are_obstacles is None and method == "direct" and problem.lost.any():
        passing = plan_healing(problem.without_lost(), method)
        if passing.connected and passing.merit > plan.merit:
            plan, avoided = passing, False
    planning_s = time.perf_counter() - began
    targets = plan.targets[~problem.lost] if avoided else plan.targets
    return Healing(dict(zip(survivors, targets.tolist(), strict=True)), plan, planning_s, True, avoided)


def _flown(problem: Problem, method: str, survivors: list[str]) -> Healing:
    """A baseline's flight, up to the first step at which the survivors connect with the margin."""
    box, rules = np.array([problem.positions.min(axis=0), problem.positions.max(axis=0)]), problem.rules
    box[:, 2] = box[:, 2].clip(rules.floor_m, rules.ceiling_m)
    incident = Incident(problem.positions, problem.lost, problem.goal_m, box, float(problem.speeds[0]))
    if len(survivors) > MAX_BASELINE_SURVIVORS or incident.step_limit > MAX_BASELINE_STEPS:
        raise InputError(
            f"a baseline flies at most {MAX_BASELINE_SURVIVORS:,} survivors, in a formation that it can cross in "
            f"{MAX_BASELINE_STEPS:,} steps. Raise the speed, or use the 'direct' planner."
        )
    flight = fly(incident, prepared(method, incident), rules.separation_m)
    reason = None
    if not flight.connected:
        reason = f"the baseline {method!r} left {flight.clusters[-1]} clusters. Use the 'direct' planner."
    elif not flight.separation_kept:
        reason = (
            f"the baseline {method!r} brought UAVs closer than the separation of {rules.separation_m:g} m. "
            "Use the 'direct' planner, or a separation of 0 as the papers do."
        )
    plan = replace(
        measured_plan(problem.without_lost(), flight.places, method, repaired=False),
        longest_m=float(flight.flown_m.max(initial=0.0)),
        total_m=math.fsum(flight.flown_m),
        duration_s=float(flight.steps),
        reason=reason,
    )
    targets = dict(zip(survivors, flight.places.tolist(), strict=True))
    return Healing(targets, plan, flight.planning_s, flight.separation_kept, lost_avoided=False)


def _load_code(method: str, weights: Path | None) -> None:
    """Plan for two UAVs, so that `planning_s` times planning alone. A user's own planner is not troubled."""
    nobody = np.zeros(2, np.bool_)
    pair = Problem(np.eye(2, 3), nobody, nobody, 1.0, 0.0, Rules(0.1, 0.0, 1.0))
    if method == "direct":
        plan_healing(pair, method)
    elif isinstance(planner := planner_named(method, weights), LearnedPlanner):
        planner(pair)
