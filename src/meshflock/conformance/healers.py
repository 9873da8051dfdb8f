"""The cases of a healing planner. An unsafe plan is no fault here: the safety checker mends it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from meshflock.conformance.probes import Answer, Fault, Probe, unchanged
from meshflock.healing.planners import planner_named
from meshflock.healing.problem import LearnedPlanner, Planner, Problem
from meshflock.safety.checker import Rules


def _grid(columns: int, lines: int, *lost: int) -> Problem:
    rows = np.arange(columns * lines)
    positions = np.column_stack((90.0 * (rows % columns), 80.0 * (rows // columns), 40.0 + rows % 3))
    return Problem(positions, np.isin(rows, lost), np.zeros(len(rows), np.bool_), 120.0, 6.0, Rules(5.0, 10.0, 120.0))


def _in_a_mission() -> Problem:
    problem, rows = _grid(5, 2, 2, 7), np.arange(10)
    fence = (-50.0, -50.0), (410.0, -50.0), (410.0, 130.0), (-50.0, 130.0)
    own = {"pinned": rows == 0, "range_m": 120.0 + rows, "speeds_m_s": 2.0 + rows % 3}
    return replace(problem, rules=Rules(5.0, 10.0, 120.0, fence), resolution_m=0.01, two_connected=True, **own)


_PROBLEMS: dict[str, Callable[[], Problem]] = {
    "a line of 3 that lost its middle": partial(_grid, 3, 1, 1),
    "10 UAVs with a pin, a fence, and their own ranges and speeds": _in_a_mission,
    "4 UAVs with none lost": partial(_grid, 2, 2),
    "a lone survivor": partial(_grid, 2, 1, 0),
}


def _targets(planner: Planner, new_problem: Callable[[], Problem]) -> Answer:
    with unchanged(problem=(problem := new_problem())):
        if isinstance(planner, LearnedPlanner):
            planner.require_adaptation()
            targets = planner.infer(problem, planner.adapt(problem))
        else:
            targets = planner(problem)
    if not np.isfinite(targets).all():
        raise Fault("returned a number that is not finite")
    if np.abs(targets - problem.positions)[~problem.free].max(initial=0.0) > 1e-9:
        raise Fault("moved a lost or pinned UAV. Give such a row its own position as its target")
    return targets


def _on_board(name: str, weights: Path | None, new_problem: Callable[[], Problem]) -> None:
    """A UAV infers without having adapted, so the station's last work must play no part."""
    planner = planner_named(name, weights)
    if isinstance(planner, LearnedPlanner):
        sent = planner.adapt(new_problem())
        at_station = planner.infer(new_problem(), sent)
        planner.adapt(_grid(4, 1, 2))
        if not np.array_equal(planner.infer(new_problem(), sent), at_station):
            raise Fault("infers from what `adapt` left behind. Put all that a UAV needs in the bytes that it returns")


def probes(name: str, weights: Path | None) -> Iterator[Probe]:
    planner = planner_named(name, weights)
    for number, (case, new_problem) in enumerate(_PROBLEMS.items()):
        alone = None if number else partial(_on_board, name, weights, new_problem)
        yield Probe(case, partial(_targets, planner, new_problem), alone)
