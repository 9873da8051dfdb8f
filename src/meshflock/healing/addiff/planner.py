"""AdDiff-GT as a healing planner. Only the station's half imports PyTorch, and only when there is work to do."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from meshflock.core.arrays import Floats, Singles
from meshflock.core.bundled import MODELS
from meshflock.core.errors import InputError
from meshflock.core.extras import require_training
from meshflock.healing.addiff import broadcast
from meshflock.healing.addiff.graph import hybrid_graph
from meshflock.healing.addiff.library import NETWORK, STARTS, Library, open_library
from meshflock.healing.addiff.schedule import FROM_META, FROM_SCRATCH, Schedule
from meshflock.healing.addiff.survivors import can_improve, survivors_of
from meshflock.healing.problem import Problem

LIBRARY_VARIABLE = "MESHFLOCK_ADDIFF_LIBRARY"


@dataclass(frozen=True)
class AdDiffGT:
    """A `LearnedPlanner`. Its plan is the network's output and nothing else."""

    meta_learned: bool = True
    schedule: Schedule = FROM_META
    folder: Path | None = None
    """Of the library. By default the one that the environment names, or else the one that comes with meshflock."""

    def with_weights(self, path: Path) -> "AdDiffGT":
        if not path.is_dir():
            raise InputError(f"{path} is not a folder. Give the --out of `meshflock train healing`.")
        open_library(path)
        return replace(self, folder=path)

    def weights(self) -> tuple[Path, list[Path]]:
        folder = self.folder or Path(os.environ.get(LIBRARY_VARIABLE) or MODELS / "addiff-gt")
        return folder, [folder / STARTS, folder / NETWORK]

    @property
    def library(self) -> Library:
        return open_library(self.weights()[0])

    def start(self, problem: Problem) -> Singles:
        return self.library.start(int((~problem.lost).sum())) if self.meta_learned else self.library.untrained

    def require_adaptation(self) -> None:
        """Raise InputError unless this machine has the library and PyTorch, which is not imported."""
        require_training("adapting AdDiff-GT", "torch_geometric")
        _ = self.library

    def adapt(self, problem: Problem) -> bytes:
        start = self.start(problem)
        if not can_improve(problem):
            return broadcast.encode(start, start)
        self.require_adaptation()
        from meshflock.healing.addiff.adaptation import adapt

        return broadcast.encode(start, adapt(problem, self.library, start, self.schedule).weights)

    def infer(self, problem: Problem, weights: bytes) -> Floats:
        """Raises ValueError for bytes that `adapt` did not make from the same library."""
        adapted = broadcast.decode(self.start(problem), weights)
        targets = np.array(problem.positions, np.float64)
        if can_improve(problem):
            targets[~problem.lost] += self.library.legs(hybrid_graph(survivors_of(problem)), adapted)
        return targets

    def __call__(self, problem: Problem) -> Floats:
        return self.infer(problem, self.adapt(problem))


meta_adapted, from_scratch = AdDiffGT(), AdDiffGT(meta_learned=False, schedule=FROM_SCRATCH)
