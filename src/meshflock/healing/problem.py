"""What a healing planner is asked."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, runtime_checkable

import numpy as np

from meshflock.core.arrays import Bools, Floats
from meshflock.core.graph import closing_tree
from meshflock.safety.checker import Rules
from meshflock.safety.geometry import TOLERANCE_M


@dataclass(frozen=True, eq=False)
class Problem:
    """Connect the survivors with links no longer than the range less the margin, within the rules."""

    positions: Floats
    """Every UAV, lost or not. A lost UAV is an obstacle at its place."""
    lost: Bools
    pinned: Bools
    """Survivors that must be connected but may not move."""
    range_m: float | Floats
    """One for all, or one for each row. A link needs the distance within the ranges of both ends."""
    margin_m: float
    rules: Rules
    resolution_m: float = 0.0
    """If not zero, every displacement is a whole multiple of this along each axis."""
    speeds_m_s: float | Floats = 1.0
    """One for all, or one for each row. The best plan is the one whose last UAV arrives soonest."""
    two_connected: bool = False
    """Whether the survivors must also stay connected, with the margin, after any one more loss."""

    @property
    def ranges(self) -> Floats:
        """By row."""
        return np.zeros(len(self.positions)) + self.range_m

    @property
    def goals(self) -> Floats:
        """By row, the longest link that keeps the margin."""
        return self.ranges - self.margin_m

    @property
    def goal_m(self) -> float:
        """The longest link that keeps the margin between any two survivors."""
        return float(self.goals[~self.lost].min(initial=np.inf))

    @property
    def speeds(self) -> Floats:
        """By row."""
        return np.zeros(len(self.positions)) + self.speeds_m_s

    @property
    def free(self) -> Bools:
        """The UAVs that may move."""
        return ~(self.lost | self.pinned)

    def without_lost(self) -> "Problem":
        """The survivors alone, so that nothing marks the places of the lost."""
        alive = ~self.lost
        return replace(
            self,
            positions=self.positions[alive],
            lost=self.lost[alive],
            pinned=self.pinned[alive],
            range_m=self.ranges[alive],
            speeds_m_s=self.speeds[alive],
        )

    def rounded_down(self, distances: Floats) -> Floats:
        """The greatest multiples of the resolution that the checker accepts as within these distances."""
        step = self.resolution_m
        return np.floor((distances + TOLERANCE_M / 2) / step) * step if step else distances

    @cached_property
    def lower_bound_s(self) -> float:
        """No plan that keeps the margin is quicker: the slowest gap that must close is closed from both ends."""
        alive = ~self.lost
        # With everyone pinned there is no plan, and the bound for free UAVs is at least finite.
        speeds = self.speeds * self.free if self.free.any() else self.speeds
        places = np.asarray(self.positions[alive], np.float64)
        return float(closing_tree(places, self.goals[alive], speeds[alive])[1].max(initial=0.0))


Planner = Callable[[Problem], Floats]
"""A plug-in of the entry point group `meshflock.healing_planners`. It returns a target for every row."""


@runtime_checkable
class LearnedPlanner(Protocol):
    """A planner in two halves: the station adapts weights and broadcasts them, and each UAV runs a forward pass."""

    def require_adaptation(self) -> None:
        """Raise InputError if this machine lacks what `adapt` needs. Nothing heavy is imported."""

    def adapt(self, problem: Problem) -> bytes:
        """The weights for this problem, as they go on the air."""

    def infer(self, problem: Problem, weights: bytes) -> Floats:
        """A target for every row, without PyTorch. Another CPU may get the last digits differently."""

    def __call__(self, problem: Problem) -> Floats:
        """Both halves."""
