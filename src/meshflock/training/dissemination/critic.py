"""The value network's work on one rollout."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from meshflock.core.arrays import Floats, Ints
from meshflock.core.graph import spanning_tree
from meshflock.dissemination.episodes import Case
from meshflock.dissemination.observation import SHARE_HELD
from meshflock.training.dissemination.network import GraphValue
from meshflock.training.dissemination.rewards import advantages
from meshflock.training.dissemination.rollouts import Rollout

_TYPICAL_COST = 0.3


class Appraisal:
    def __init__(self, critic: GraphValue, cases: Sequence[Case], rollout: Rollout) -> None:
        trees, lengths = zip(*(spanning_tree(case.positions) for case in cases), strict=True)
        ranges = (np.array(lengths) / [[case.range_m] for case in cases]).astype(np.float32)
        self._critic, self._rollout, self._trees = critic, rollout, (np.array(trees), ranges)
        self._device = next(critic.parameters()).device
        moments = np.arange(len(rollout.episode))
        with torch.no_grad():
            parts = np.array_split(moments, 1 + len(moments) * rollout.states.shape[1] // 4096)
            values = torch.cat([self._values(part) for part in parts]).cpu().numpy().astype(np.float64)
        self.advantages: Floats = np.empty(len(moments))
        for episode in np.unique(rollout.episode):
            its = np.flatnonzero(rollout.episode == episode)
            last = values[its[-1]] if rollout.cut_off[episode] else 0.0
            self.advantages[its] = advantages(rollout.rewards[its], values[its], last)
        self._returns = values + self.advantages
        self.explained = float(1 - self.advantages.var() / (self._returns.var() + 1e-12))

    def loss(self, draws: np.random.Generator, nodes: int) -> Tensor:
        """On a random sample of steps, with about so many UAVs in all."""
        moments = draws.integers(len(self._returns), size=1 + nodes // self._rollout.states.shape[1])
        return (self._values(moments) - torch.as_tensor(self._returns[moments], device=self._device)).square().mean()

    def _values(self, moments: Ints) -> Tensor:
        inputs = self._rollout.states[moments], *(each[self._rollout.episode[moments]] for each in self._trees)
        states, *tree = (torch.as_tensor(each, device=self._device) for each in inputs)
        # Undiscounted, the rest of an episode pays the share still lacking, and 1. Only the cost of time is learned.
        return torch.as_tensor(2 - states[:, :, SHARE_HELD].mean(dim=1) - _TYPICAL_COST * self._critic(states, *tree))
