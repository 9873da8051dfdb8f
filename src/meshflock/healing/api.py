"""Plan one healing from a formation and a list of lost ids: what `meshflock heal` does."""

import math
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from meshflock.core import plugins
from meshflock.core.errors import InputError
from meshflock.healing.planning import Plan, plan_healing
from meshflock.healing.problem import Problem
from meshflock.safety.checker import Rules
from meshflock.scenario.formation import Formation, link_margin


@dataclass(frozen=True, eq=False)
class Healing:
    """The result of `heal`. A step is one second of flight."""

    targets: dict[str, list[float]]
    """Where each survivor flies, by id, in the formation's order."""
    steps: int
    """Until the last UAV arrives."""
    lower_bound: int
    """No plan that keeps the margin takes fewer steps."""
    planning_s: float
    plan: Plan

    @property
    def ok(self) -> bool:
        """Whether the survivors end connected at the range less the margin."""
        return self.plan.margin_kept

    @property
    def reason(self) -> str | None:
        """If not `ok`, the constraint in the way and the cure."""
        return self.plan.reason

    def as_json(self) -> dict[str, Any]:
        return {
            "ok": self.ok,
            "reason": self.reason,
            "method": self.plan.method,
            "repaired": self.plan.repaired,
            "connected": self.plan.connected,
            "steps": self.steps,
            "lower_bound": self.lower_bound,
            "longest_m": self.plan.longest_m,
            "total_m": self.plan.total_m,
            "planning_s": self.planning_s,
            "targets": self.targets,
        }


def heal(
    formation: Formation,
    lost: Sequence[str | int],
    range_m: float,
    *,
    speed_m_s: float = 1.0,
    margin_m: float | None = None,
    separation_m: float | None = None,
    method: str = "direct",
    lost_are_obstacles: bool = True,
) -> Healing:
    """Plan straight flights, all starting at once, that connect the survivors in the least time.

    No UAV goes below the formation's lowest. The plan is always safe; `ok` says whether it meets the goal.

    Args:
        formation: Every UAV, before the loss.
        lost: The ids of the lost UAVs.
        range_m: The distance up to which two UAVs have a link.
        speed_m_s: The speed of every UAV.
        margin_m: How far inside the range every needed link must end; 5% of the range by default.
        separation_m: The least distance between any two legs; by default 5 m, or the formation's least spacing
            if that is smaller.
        method: The name of an installed healing planner.
        lost_are_obstacles: Whether legs also keep the separation from the lost UAVs' last places.

    Raises:
        InputError: For an unknown or repeated id, an unknown method, a value out of bounds, or UAVs that start
            closer than the separation.
    """
    _require("range", range_m, zero_allowed=False)
    _require("speed", speed_m_s, zero_allowed=False)
    if margin_m is not None:
        _require("margin", margin_m, zero_allowed=True)
    margin_m = link_margin(range_m, margin_m)
    if separation_m is not None:
        _require("separation", separation_m, zero_allowed=True)
    if repeated := [name for name, count in Counter(map(str, lost)).items() if count > 1]:
        raise InputError(f"id {repeated[0]!r} is listed as lost more than once. List each id once.")
    if len(unplaced := np.flatnonzero(~np.isfinite(formation.positions).all(axis=1))):
        name = formation.ids[unplaced[0]]
        raise InputError(f"the position of {name!r} in {formation.source} is not finite. Give it in metres.")
    plugins.require("healing_planners", method)

    is_lost = np.zeros(len(formation), np.bool_)
    is_lost[formation.rows(lost)] = True
    rules = Rules(formation.separation(separation_m), float(formation.positions[:, 2].min(initial=math.inf)), math.inf)
    rows = np.flatnonzero(~is_lost | lost_are_obstacles)
    problem = Problem(formation.positions[rows], is_lost[rows], np.zeros(len(rows), np.bool_), range_m, margin_m, rules)

    _load_compiled_code()
    began = time.perf_counter()
    plan = plan_healing(problem, method)
    planning_s = time.perf_counter() - began
    return Healing(
        targets={
            formation.ids[row]: target.tolist()
            for row, target in zip(rows, plan.targets, strict=True)
            if not is_lost[row]
        },
        steps=math.ceil(plan.longest_m / speed_m_s - 1e-9),
        lower_bound=math.ceil(plan.lower_bound_s / speed_m_s - 1e-9),
        planning_s=planning_s,
        plan=plan,
    )


def _require(name: str, value: float, *, zero_allowed: bool) -> None:
    if not (math.isfinite(value) and (value > 0 or (zero_allowed and value == 0))):
        least = "zero or more" if zero_allowed else "above zero"
        raise InputError(f"the {name} cannot be {value:g}. Give a finite number, {least}.")


def _load_compiled_code() -> None:
    """Plan for two UAVs, so that `planning_s` times planning alone."""
    nobody = np.zeros(2, np.bool_)
    plan_healing(Problem(np.eye(2, 3), nobody, nobody, 1.0, 0.0, Rules(0.1, 0.0, 1.0)), "direct")
