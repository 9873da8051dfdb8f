"""The network as an ONNX graph whose weights are an input, so that one export serves every adaptation."""

import torch
from torch import Tensor

from meshflock.healing.addiff.graph import hybrid_graph
from meshflock.healing.addiff.network import Inputs, Network, random_weights
from meshflock.healing.addiff.survivors import survivors_of
from meshflock.training.export import to_onnx
from meshflock.training.healing.scenarios import scenario


class _Forward(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.network = Network()

    def forward(
        self, weights: Tensor, features: Tensor, edges: Tensor, transport: Tensor, gaps: Tensor, climbs: Tensor
    ) -> Tensor:
        return self.network(weights, Inputs(features, edges, transport, gaps, climbs))


def exported_network() -> bytes:
    graph = hybrid_graph(survivors_of(scenario(20, 20, 0, 0)))
    example = random_weights(0), *(torch.from_numpy(getattr(graph, name)) for name in Inputs._fields)
    free = torch.export.Dim.DYNAMIC
    return to_onnx(_Forward(), example, dynamic_shapes=(None, {0: free}, {1: free}, {0: free}, {0: free}, {0: free}))
