"""Networks with the usual faults."""

import torch
from torch import nn


class _Linear(nn.Module):
    def __init__(self):
        super().__init__()
        self.own, self.row = nn.Linear(34, 1), nn.Linear(23, 1)


class Column(_Linear):
    def forward(self, tables):
        return self.own(tables.own)


class MeanOfNothing(_Linear):
    def forward(self, tables):
        return (self.row(tables.rows)[..., 0] * tables.present).sum(dim=1) / tables.present.sum(dim=1)


class Noisy(_Linear):
    def forward(self, tables):
        return self.own(tables.own)[:, 0] + torch.randn(len(tables.own))


class AcrossTheBatch(_Linear):
    def forward(self, tables):
        return self.own(tables.own).softmax(dim=0)[:, 0]


class InPlace(_Linear):
    def forward(self, tables):
        return self.own(tables.own.mul_(2))[:, 0]


class Detached(_Linear):
    def forward(self, tables):
        return self.own(tables.own)[:, 0].detach()


class Branches(_Linear):
    def forward(self, tables):
        return self.own(tables.own)[:, 0] * (1 if tables.present.any() else 1.0001)


class LooseTensor(_Linear):
    def __init__(self):
        super().__init__()
        self.shift = torch.randn(34)

    def forward(self, tables):
        return self.own(tables.own + self.shift)[:, 0]
