"""The advection-diffusion graph transformer. This is its only definition: on board it runs as an export."""

import functools
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch_geometric.nn import MessagePassing
from torch_geometric.utils import spmm

from meshflock.healing.addiff.broadcast import OUTPUT_WEIGHTS
from meshflock.healing.addiff.graph import FEATURES, HybridGraph

WIDTH, LAYERS, HEADS, ORDERS, KEY_WIDTH = 32, 2, 2, 2, 8
BASES = OUTPUT_WEIGHTS // 3  # the width of the decoder's hidden layer
ADVECTION = 4.0  # the paper's beta
DEAD_ZONE = 0.1  # in gaps


class Inputs(NamedTuple):
    """A `HybridGraph` as tensors."""

    features: Tensor
    edges: Tensor
    """Senders and receivers, or for speed the whole advection operator as a sparse matrix."""
    transport: Tensor
    gaps: Tensor
    climbs: Tensor


def inputs_of(graph: HybridGraph, device: torch.device | str = "cpu") -> Inputs:
    inputs = Inputs(*(torch.from_numpy(getattr(graph, name)).to(device) for name in Inputs._fields))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
        matrix = torch.sparse_coo_tensor(inputs.edges.flip(0), inputs.transport, (len(inputs.features),) * 2)
        return inputs._replace(edges=matrix.to_sparse_csr())


class AdvectionDiffusion(MessagePassing):  # type: ignore[misc]
    """One layer: a learned series in C + beta V, where C is global attention and V the hybrid graph's transport."""

    def __init__(self) -> None:
        super().__init__(aggr="sum")
        self.queries_and_keys = nn.Linear(WIDTH, 2 * HEADS * KEY_WIDTH)
        # Order zero is the same for every head, so it is there once.
        self.fusion = nn.Linear((1 + HEADS * ORDERS) * WIDTH, WIDTH)
        self.norm = nn.LayerNorm(WIDTH)

    def forward(self, states: Tensor, edges: Tensor, transport: Tensor) -> Tensor:
        projected = self.queries_and_keys(states).view(-1, 2 * HEADS, KEY_WIDTH).transpose(0, 1)
        # With a 1 appended to both, q . k is the coupling 1 + cos, and C times anything takes linear time.
        queries, keys = nn.functional.pad(nn.functional.normalize(projected, dim=2), (0, 1), value=1.0).chunk(2)
        keys = keys.transpose(1, 2)
        queries = queries / (queries @ keys.sum(dim=2, keepdim=True))
        series = [states.repeat(1, HEADS)]
        for _ in range(ORDERS):
            diffused = queries @ (keys @ series[-1].view(-1, HEADS, WIDTH).transpose(0, 1))
            advected = self.propagate(edges, states=series[-1], transport=transport)
            # Dividing by 1 + beta keeps every order the size of the first.
            series.append(torch.lerp(advected, diffused.transpose(0, 1).flatten(1), 1.0 / (1.0 + ADVECTION)))
        fused = self.fusion(torch.cat([states, *series[1:]], dim=1))
        mixed: Tensor = self.norm(states + nn.functional.silu(fused))
        return mixed

    def message(self, states_j: Tensor, transport: Tensor) -> Tensor:
        return states_j * transport[:, None]

    def message_and_aggregate(self, operator: Tensor, states: Tensor) -> Tensor:
        advected: Tensor = spmm(operator, states)
        return advected


class Transformer(nn.Module):
    """Everything before the output layer: from features to each node's bases."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.Linear(FEATURES, WIDTH)
        self.layers = nn.ModuleList(AdvectionDiffusion() for _ in range(LAYERS))
        self.hidden = nn.Linear(WIDTH, BASES)

    def forward(self, features: Tensor, edges: Tensor, transport: Tensor) -> Tensor:
        states = self.encoder(features)
        for layer in self.layers:
            states = layer(states, edges, transport)
        return torch.relu(self.hidden(states))


def decode(bases: Tensor, output: Tensor, gaps: Tensor, climbs: Tensor) -> Tensor:
    """The output layer, scaled by the gap. Its activation lets a UAV stay exactly still, and in the height band."""
    wishes = bases @ output.view(BASES, 3) * gaps
    fixed = wishes.detach()
    size = fixed.norm(dim=1, keepdim=True).clamp(min=1e-20)
    level, climb = torch.split(fixed * (1.0 - DEAD_ZONE * gaps / size).clamp(min=0.0), [2, 1], dim=1)
    legs = torch.cat([level, climb.clamp(climbs[:, :1], climbs[:, 1:])], dim=1)
    # The gradient passes straight through the activation, or a UAV at rest could never be set moving.
    return legs + (wishes - fixed)


@functools.cache
def _weightless(thread: int) -> Transformer:
    """Building one costs as much as a gradient step. Threads cannot share it, since a call lends it its weights."""
    with torch.device("meta"):
        return Transformer()


class Network:
    """A function of the graph and of one vector of weights, which ends with the output layer's."""

    def __init__(self) -> None:
        self._transformer = _weightless(threading.get_ident())
        self._shapes = {name: weight.shape for name, weight in self._transformer.named_parameters()}

    def __call__(self, weights: Tensor, inputs: Inputs) -> Tensor:
        """Each survivor's leg in metres."""
        return decode(self.bases(weights, inputs), weights[-OUTPUT_WEIGHTS:], inputs.gaps, inputs.climbs)

    def bases(self, weights: Tensor, inputs: Inputs) -> Tensor:
        """The survivors' alone: supernodes do not fly."""
        parts = torch.split(weights[:-OUTPUT_WEIGHTS], [shape.numel() for shape in self._shapes.values()])
        named = {name: part.view(shape) for (name, shape), part in zip(self._shapes.items(), parts, strict=True)}
        bases: Tensor = torch.func.functional_call(self._transformer, named, inputs[:3], tie_weights=False)
        return bases.narrow(0, 0, inputs.gaps.shape[0])


def random_weights(seed: int) -> Tensor:
    """PyTorch's usual start, with a small output layer so that the first legs are short."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        weights = nn.utils.parameters_to_vector(Transformer().parameters())
        return torch.cat([weights.detach(), 0.01 * torch.randn(OUTPUT_WEIGHTS)])


@contextmanager
def one_thread() -> Iterator[None]:
    """The network is too small to gain from more, and their number would change the order of its sums."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
