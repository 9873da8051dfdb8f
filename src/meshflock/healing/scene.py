"""A healing problem as the direct planner's compiled code takes it."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from meshflock.core.arrays import Floats, Ints
from meshflock.healing.problem import Problem
from meshflock.safety.checker import breaches
from meshflock.safety.geometry import Zones


class Scene(NamedTuple):
    """Survivors are the first rows; the rest are obstacles."""

    starts: Floats
    paces: Floats
    """Each row's speed as a share of the fastest, whose flight a limit measures. Zero if it may not move."""
    goals: Floats
    groups: Ints
    """One for each survivor. A group must end connected within itself."""
    lowest: Floats
    """The least and greatest climb of each row, already whole multiples of the resolution."""
    highest: Floats
    zones: Zones
    separation_m: float
    resolution_m: float


def scene_of(problem: Problem, rows: Ints) -> Scene:
    """The scene of these rows, with all survivors in one group."""
    starts, rules = np.asarray(problem.positions, np.float64)[rows], problem.rules
    floors, ceilings = rules.height_band(starts)
    speeds = (problem.speeds * problem.free)[rows]
    if rules.fence or rules.no_fly:
        # A UAV on the wrong side of a polygon has no leg that keeps to it, not even one straight up.
        polygons_only = replace(rules, separation_m=0.0, ceiling_m=math.inf)
        speeds *= breaches(polygons_only, starts, starts + np.array([0, 0, 1])) == 0
    return Scene(
        starts=starts,
        paces=speeds / problem.speeds.max(),
        goals=problem.goals[rows],
        groups=np.zeros(np.count_nonzero(~problem.lost), np.int64),
        lowest=-problem.rounded_down(starts[:, 2] - floors),
        highest=problem.rounded_down(ceilings - starts[:, 2]),
        zones=rules.zones,
        separation_m=float(rules.separation_m),
        resolution_m=float(problem.resolution_m),
    )
