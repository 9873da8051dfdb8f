"""From a healing planner's name, and any weights of the user's, to the planner."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable

from meshflock.core import plugins
from meshflock.core.arrays import Floats
from meshflock.core.errors import InputError
from meshflock.healing.problem import LearnedPlanner, Planner, Problem


@runtime_checkable
class TakesWeights(Protocol):
    """A planner, learned or not, for which a scenario may set `heal.weights`."""

    def with_weights(self, path: Path) -> Planner:
        """The same planner with this file or folder. Raises InputError if that is of no use."""

    def weights(self) -> tuple[Path, Sequence[Path]] | None:
        """The file or folder in use, if any, and the files that a UAV needs of it."""


def _targets(name: str, planner: Planner, problem: Problem) -> Floats:
    """A target that is not finite is left to the safety checker."""
    proposed = plugins.guarded("healing_planners", name, planner)(problem)
    return plugins.numbers("healing_planners", name, proposed, problem.positions.shape, finite=False)


class _CheckedLearned:
    def __init__(self, name: str, planner: LearnedPlanner) -> None:
        self._name, self._planner = name, planner

    def require_adaptation(self) -> None:
        plugins.guarded("healing_planners", self._name, self._planner.require_adaptation)()

    def adapt(self, problem: Problem) -> bytes:
        weights: object = plugins.guarded("healing_planners", self._name, self._planner.adapt)(problem)
        if not isinstance(weights, bytes):
            raise plugins.broken("healing_planners", self._name, f"adapted a {type(weights).__name__}, not bytes")
        return weights

    def infer(self, problem: Problem, weights: bytes) -> Floats:
        return _targets(self._name, lambda asked: self._planner.infer(asked, weights), problem)

    def __call__(self, problem: Problem) -> Floats:
        return _targets(self._name, self._planner, problem)


def _as_installed(name: str, weights: Path | None) -> Planner:
    planner: Planner = plugins.load("healing_planners", name)
    if weights is None:
        return planner
    if not isinstance(planner, TakesWeights):
        raise InputError(
            f"{plugins.described('healing_planners', name)} takes no weights. Give none, or choose a learned planner."
        )
    return plugins.guarded("healing_planners", name, planner.with_weights)(weights)


def planner_named(name: str, weights: Path | None = None) -> Planner:
    planner = _as_installed(name, weights)
    if not plugins.is_added("healing_planners", name):
        return planner
    if isinstance(planner, LearnedPlanner):
        return _CheckedLearned(name, planner)
    return functools.partial(_targets, name, planner)


def weights_of(name: str, weights: Path | None) -> tuple[Path, Sequence[Path]] | None:
    """What `TakesWeights.weights` says for this choice."""
    planner = _as_installed(name, weights)
    return plugins.guarded("healing_planners", name, planner.weights)() if isinstance(planner, TakesWeights) else None
