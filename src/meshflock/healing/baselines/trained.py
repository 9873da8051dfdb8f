"""Baselines that train a network for each incident: GCN-2017, CR-MGC and GDR-TS. They need PyTorch.

Their loss counts clusters, which has no gradient. So training only shortens the longest flight, and connectivity acts
through the choice of the iterate that is flown.
"""

import copy
import functools
import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import torch
from scipy.spatial.distance import pdist, squareform
from torch import Tensor, nn
from torch_geometric.nn import GATv2Conv

from meshflock.core.arrays import Floats
from meshflock.core.graph import cluster_count, connected_distance

CLUSTER_COST = 1000.0
GCN_WIDTHS = (3, *[500] * 7, 3)
GCN_ITERATIONS = 1000
META_EPISODES = 500
META_MOST_SURVIVORS = 200
GAT_WIDTH, GAT_HEADS, GAT_LAYERS, GAT_ITERATIONS = 128, 4, 3, 200


class Convolutions(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(*pair) for pair in itertools.pairwise(GCN_WIDTHS))

    def forward(self, mixing: Tensor, states: Tensor) -> Tensor:
        for depth, layer in enumerate(self.layers):
            states = layer(mixing @ (states.relu() if depth else states))
        return states


class Attentions(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        widths = (3, *[GAT_WIDTH] * (GAT_LAYERS - 1))
        self.layers = nn.ModuleList(GATv2Conv(width, GAT_WIDTH // GAT_HEADS, GAT_HEADS) for width in widths)
        self.afters = nn.ModuleList(nn.Sequential(nn.LayerNorm(GAT_WIDTH), nn.ReLU(), nn.Dropout(0.1)) for _ in widths)
        self.head = nn.Linear(GAT_WIDTH, 3)

    def forward(self, edges: Tensor, states: Tensor) -> Tensor:
        for layer, after in zip(self.layers, self.afters, strict=True):
            states = after(layer(states, edges))
        return self.head(states)  # type: ignore[no-any-return]


class _Fit:
    """Trains a network on one layout in a box with a corner at the origin, and keeps its best targets."""

    def __init__(self, outputs: Callable[[], Tensor], starts: Floats, size: Floats, range_m: float) -> None:
        self._outputs, self._starts, self._size, self._range_m = outputs, _tensor(starts), _tensor(size), range_m
        self.best, self._least, self.since_best = starts, np.inf, 0

    def step(self, optimiser: torch.optim.Optimizer) -> bool:
        """One iteration. Returns whether the targets before it were connected."""
        targets = self._size / 2 * (self._outputs().tanh() + 1)
        longest = (targets - self._starts).norm(dim=1).max()
        places = targets.detach().double().numpy()
        splits = cluster_count(places, self._range_m) - 1
        self.since_best += 1
        if (loss := CLUSTER_COST * splits * max(float(self._size.max()) / 1000, 1.0) + longest.item()) < self._least:
            self.best, self._least, self.since_best = places, loss, 0
        optimiser.zero_grad()
        torch.autograd.backward(longest)
        optimiser.step()
        return not splits


def gcn_2017(starts: Floats, size: Floats, range_m: float) -> Floats:
    """Graph convolutions on the real links."""
    linked = squareform(pdist(starts)) <= range_m
    scale = linked.sum(axis=1) ** -0.5
    with _seeded():
        network = Convolutions()
    fit = _Fit(
        functools.partial(network, _tensor(linked * np.outer(scale, scale)), _tensor(starts)), starts, size, range_m
    )
    optimiser = _adam(network, 1e-5)
    for _ in range(GCN_ITERATIONS):
        fit.step(optimiser)
    return fit.best


def cr_mgc(starts: Floats, size: Floats, range_m: float, start: Convolutions) -> Floats:
    """Graph convolutions on a virtual graph that spans the clusters, from meta-learned weights."""
    network = copy.deepcopy(start)
    fit, optimiser, splits = _virtual_fit(network, starts, size, range_m), _adam(network, 1e-4), 0
    for iteration in range(GCN_ITERATIONS):
        if not fit.step(optimiser) and iteration > 50:
            if (splits := splits + 1) == 5:
                break
            optimiser = _adam(network, 1e-5)
    return fit.best


@functools.lru_cache(maxsize=4)
def meta_start(survivors: int, size: tuple[float, ...], range_m: float) -> Convolutions:
    """CR-MGC's starting weights, learned on uniform layouts: each episode keeps the second of two steps."""
    draws, box = np.random.default_rng(0), np.array(size)
    with _seeded():
        network = Convolutions()
    weights = list(network.parameters())
    for episode in range(META_EPISODES):
        optimiser = _adam(network, 1e-3 if episode < 100 else 1e-4 if episode < 250 else 1e-5)
        support, query = (_virtual_fit(network, draws.random((survivors, 3)) * box, box, range_m) for _ in range(2))
        before = [weight.detach().clone() for weight in weights]
        support.step(optimiser)
        first_step = [weight.detach() - was for weight, was in zip(weights, before, strict=True)]
        query.step(optimiser)
        for weight, change in zip(weights, first_step, strict=True):
            weight.detach().sub_(change)
    return network


def gdr_ts(starts: Floats, size: Floats, range_m: float) -> Floats:
    """Contraction on the virtual graph, then graph attention."""
    linked = _virtual_links(starts)
    contracted = np.linalg.matrix_power(_smoothing(linked, 1.0), 3) @ starts
    edges = torch.from_numpy(np.array(np.nonzero(linked)))
    with _seeded():
        network = Attentions()
        fit = _Fit(functools.partial(network, edges, _tensor(contracted)), starts, size, range_m)
        optimiser, streak = _adam(network, 1e-4), 0
        for _ in range(GAT_ITERATIONS):
            streak = streak + 1 if fit.step(optimiser) else 0
            if streak == 10 or fit.since_best == 20:
                break
    return fit.best


def _virtual_fit(network: Convolutions, starts: Floats, size: Floats, range_m: float) -> _Fit:
    mixing = _tensor(_smoothing(_virtual_links(starts), 0.99))
    return _Fit(functools.partial(network, mixing, _tensor(starts)), starts, size, range_m)


def _virtual_links(starts: Floats) -> Floats:
    """Ones for the pairs within a quarter of the way from the smallest connected distance to the widest."""
    distances, connecting = pdist(starts), connected_distance(starts)
    return np.asarray(squareform(distances <= (connecting + 0.25 * (distances.max() - connecting)) * (1 + 1e-9)), float)


def _smoothing(linked: Floats, rate: float) -> Floats:
    degrees = linked.sum(axis=1)
    return np.asarray(np.eye(len(linked)) - rate * (np.diag(degrees) - linked) / degrees.max())


def _adam(network: nn.Module, rate: float) -> torch.optim.Optimizer:
    return torch.optim.Adam(network.parameters(), rate, fused=True)


def _tensor(array: Floats) -> Tensor:
    return torch.tensor(array, dtype=torch.float32)


@contextmanager
def _seeded() -> Iterator[None]:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        yield
