"""AdDiff-GT as a healing planner. Only the station's half imports PyTorch, and only when there is work to do."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from meshflock.core.arrays import Floats, Singles
from meshflock.core.bundled import MODELS
from meshflock.core.extras import require_training
from meshflock.healing.addiff import broadcast
from meshflock.healing.addiff.graph import hybrid_graph
from meshflock.healing.addiff.library import Library, open_library
from meshflock.healing.addiff.schedule import FROM_META, FROM_SCRATCH
from meshflock.healing.addiff.survivors import survivors_of
from meshflock.healing.problem import Problem

LIBRARY_VARIABLE = "MESHFLOCK_ADDIFF_LIBRARY"


@dataclass(frozen=True)
class AdDiffGT:
    """A `LearnedPlanner`. Its plan is the network's output and nothing else."""

    meta_learned: bool = True
    folder: Path | None = None
    """Of the library. By default the one that the environment names, or else the one that comes with meshflock."""

    @property
    def library(self) -> Library:
        return open_library(self.folder or Path(os.environ.get(LIBRARY_VARIABLE) or MODELS / "addiff-gt"))

    def start(self, problem: Problem) -> Singles:
        return self.library.start(int((~problem.lost).sum())) if self.meta_learned else self.library.untrained

    def adapt(self, problem: Problem) -> bytes:
        start = self.start(problem)
        if not _has_work(problem):
            return broadcast.encode(start, start)
        require_training("adapting AdDiff-GT", "torch_geometric")
        from meshflock.healing.addiff.adaptation import adapt

        schedule = FROM_META if self.meta_learned else FROM_SCRATCH
        return broadcast.encode(start, adapt(problem, self.library, start, schedule).weights)

    def infer(self, problem: Problem, weights: bytes) -> Floats:
        """Raises ValueError for bytes that `adapt` did not make from the same library."""
        adapted = broadcast.decode(self.start(problem), weights)
        targets = np.array(problem.positions, np.float64)
        if _has_work(problem):
            targets[~problem.lost] += self.library.legs(hybrid_graph(survivors_of(problem)), adapted)
        return targets

    def __call__(self, problem: Problem) -> Floats:
        return self.infer(problem, self.adapt(problem))


def _has_work(problem: Problem) -> bool:
    return bool(problem.free.any()) and problem.lower_bound_s > 0.0


meta_adapted, from_scratch = AdDiffGT(), AdDiffGT(meta_learned=False)
