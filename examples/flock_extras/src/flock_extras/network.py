"""A policy as a network: a perceptron on each neighbour's row, their mean, and a perceptron on that."""

import torch
from torch import Tensor, nn

from meshflock.dissemination.observation import OWN_NAMES, ROW_NAMES
from meshflock.training.dissemination.network import Tables


class Pooled(nn.Module):
    def __init__(self, width: int = 32) -> None:
        super().__init__()
        self.row = nn.Sequential(nn.Linear(len(ROW_NAMES), width), nn.ReLU())
        self.head = nn.Sequential(nn.Linear(len(OWN_NAMES) + width, width), nn.ReLU(), nn.Linear(width, 1))

    def forward(self, tables: Tables) -> Tensor:
        present = tables.present[..., None].float()
        mean = (self.row(tables.rows) * present).sum(dim=1) / present.sum(dim=1).clamp(min=1)
        return self.head(torch.cat((tables.own, mean), dim=1))[:, 0]
