"""What a healing planner is asked."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, runtime_checkable

import numpy as np

from meshflock.core.arrays import Bools, Floats
from meshflock.core.graph import in_range, spanning_tree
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
    range_m: float
    margin_m: float
    rules: Rules
    resolution_m: float = 0.0
    """If not zero, every displacement is a whole multiple of this along each axis."""

    @property
    def goal_m(self) -> float:
        """The longest link that keeps the margin."""
        return float(self.range_m - self.margin_m)

    @property
    def free(self) -> Bools:
        """The UAVs that may move."""
        return ~(self.lost | self.pinned)

    def rounded_down(self, distances: Floats) -> Floats:
        """The greatest multiples of the resolution that the checker accepts as within these distances."""
        step = self.resolution_m
        return np.floor((distances + TOLERANCE_M / 2) / step) * step if step else distances

    def connected_distance(self, targets: Floats) -> float:
        """The least range that connects the survivors at these places."""
        return float(spanning_tree(np.asarray(targets[~self.lost], np.float64))[1].max(initial=0.0))

    @cached_property
    def lower_bound_m(self) -> float:
        """No plan that keeps the margin has a shorter longest flight: the widest gap is closed from both ends."""
        gap = self.connected_distance(self.positions)
        return 0.0 if in_range(gap * gap, self.goal_m) else (gap - self.goal_m) / 2


Planner = Callable[[Problem], Floats]
"""A plug-in of the entry point group `meshflock.healing_planners`. It returns a target for every row."""


@runtime_checkable
class LearnedPlanner(Protocol):
    """A planner in two halves: the station adapts weights and broadcasts them, and each UAV runs a forward pass."""

    def adapt(self, problem: Problem) -> bytes:
        """The weights for this problem, as they go on the air."""

    def infer(self, problem: Problem, weights: bytes) -> Floats:
        """A target for every row, without PyTorch. Another CPU may get the last digits differently."""

    def __call__(self, problem: Problem) -> Floats:
        """Both halves."""
