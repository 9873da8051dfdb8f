"""The paper's graph network, as a policy and as a value function, and networks of other kinds."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch_geometric.nn import MetaLayer
from torch_geometric.utils import scatter

from meshflock.core import plugins
from meshflock.core.errors import InputError
from meshflock.dissemination.local import TABLE_ROWS
from meshflock.dissemination.methods import is_network
from meshflock.dissemination.observation import EDGE_FEATURES, OWN_FEATURES, ROW_FEATURES, Graphs, Padded
from meshflock.training.dissemination.settings import WIDTH, Settings

STATE_FEATURES = OWN_FEATURES + 2
SHARPNESS = 4.0
"""A policy's log odds are this many times those that the teacher would have it send."""
_FIRST_ODDS = -2.5  # about the best chance for flooding


def _mlp(inputs: int, width: int) -> nn.Sequential:
    layers = nn.Linear(inputs, width), nn.Linear(width, width), nn.Linear(width, width)
    for layer, scale in zip(layers, (1.0, 1.0, 0.3), strict=True):
        nn.init.normal_(layer.weight, std=scale * (2 / layer.in_features) ** 0.5)
    return nn.Sequential(layers[0], nn.ReLU(inplace=True), layers[1], nn.ReLU(inplace=True), layers[2])


def _as_odds(scores: Tensor) -> Tensor:
    return SHARPNESS * scores + _FIRST_ODDS


class _EdgeUpdate(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.mlp = _mlp(3 * width, width)

    def forward(self, senders: Tensor, receivers: Tensor, edges: Tensor, *_: None) -> Tensor:
        return edges.add(self.mlp(torch.cat((edges, receivers, senders), dim=1)))


class _NodeUpdate(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.mlp = _mlp(2 * width, width)

    def forward(self, nodes: Tensor, ends: Tensor, edges: Tensor, *_: None) -> Tensor:
        means = scatter(edges, ends[1], dim=0, dim_size=nodes.shape[0], reduce="mean")
        return nodes.add(self.mlp(torch.cat((means, nodes), dim=1)))


class _ProcessDecode(nn.Module):
    """Applies one graph network block `field` times, and maps the decoded nodes of every stage to the outputs."""

    def __init__(self, field: int, width: int, outputs: int) -> None:
        super().__init__()
        self.field, self.block = field, MetaLayer(_EdgeUpdate(width), _NodeUpdate(width))
        self.decoder, self.output = _mlp(width, width), nn.Linear((field + 1) * width, outputs)

    def forward(self, nodes: Tensor, edges: Tensor, ends: Tensor, wanted: int) -> Tensor:
        """For the first `wanted` nodes."""
        stages = [nodes[:wanted]]
        for _ in range(self.field):
            nodes, edges, _ = self.block(nodes, ends, edges)
            stages.append(nodes[:wanted])
        return torch.as_tensor(self.output(torch.cat([self.decoder(stage) for stage in stages], dim=1)))


class GraphPolicy(nn.Module):
    def __init__(self, field: int, addresses: bool, width: int = WIDTH) -> None:
        super().__init__()
        self.addresses = addresses
        self.shape: dict[str, Any] = {"field": field, "addresses": addresses, "width": width}
        self.own, self.row, self.edge = (_mlp(count, width) for count in (OWN_FEATURES, ROW_FEATURES, EDGE_FEATURES))
        self.core = _ProcessDecode(field, width, 1)

    def forward(self, own: Tensor, others: Tensor, parents: Tensor) -> Tensor:
        """Each UAV's log odds of sending; then, if it `addresses`, each other row's logit of being the receiver."""
        nodes = torch.cat((self.own(own), self.row(others[:, :ROW_FEATURES])))
        ends = torch.stack((torch.arange(own.shape[0], nodes.shape[0], device=own.device), parents))
        wanted = nodes.shape[0] if self.addresses else own.shape[0]
        return _as_odds(self.core(nodes, self.edge(others[:, ROW_FEATURES:]), ends, wanted)[:, 0])


class Tables(NamedTuple):
    """What a network of the user's is given: `observation.Padded`, as tensors."""

    own: Tensor
    rows: Tensor
    present: Tensor
    parents: Tensor


class Perceptron(nn.Module):
    """No graph: the table's rows side by side, in a perceptron with about as many weights."""

    def __init__(self) -> None:
        super().__init__()
        inputs = OWN_FEATURES + (TABLE_ROWS - 1) * (ROW_FEATURES + EDGE_FEATURES)
        self.layers = nn.Sequential(_mlp(inputs, 2 * WIDTH), nn.ReLU(), nn.Linear(2 * WIDTH, 1))

    def forward(self, tables: Tables) -> Tensor:
        return torch.as_tensor(self.layers(torch.cat((tables.own, tables.rows.flatten(1)), dim=1))[:, 0])


class TablePolicy(nn.Module):
    """A module that gives each of Tables a score: the installed policy of this name, or with none the perceptron."""

    addresses = False

    def __init__(self, network: str | None) -> None:
        super().__init__()
        self.shape: dict[str, Any] = {"network": network}
        self.name = network or ""
        module = plugins.load("policies", network) if network else Perceptron
        if not is_network(module):
            raise InputError(
                f"{plugins.described('policies', self.name)} is no class of torch.nn.Module, so --network cannot "
                "take it. Name one that is, or leave the option out for the graph network."
            )
        self.scores = plugins.guarded("policies", self.name, module)()
        if not any(each.requires_grad for each in self.parameters()):
            raise plugins.broken("policies", self.name, "has no parameter to train")
        self.eval()  # PPO must see the very odds that were flown, so dropout and batch statistics stay off.

    def forward(self, own: Tensor, rows: Tensor, present: Tensor, parents: Tensor) -> Tensor:
        """Each UAV's log odds of sending."""
        scores = plugins.guarded("policies", self.name, self.scores)(Tables(own, rows, present, parents))
        if not isinstance(scores, Tensor) or scores.shape != own.shape[:1]:
            found = f"a tensor of shape {tuple(scores.shape)}" if isinstance(scores, Tensor) else "no tensor"
            raise plugins.broken("policies", self.name, f"returned {found}, not one of shape ({own.shape[0]},)")
        return _as_odds(scores)


class GraphValue(nn.Module):
    """Only training needs a value, so it sees the whole swarm: every UAV's own features, on the spanning tree."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.node, self.edge, self.core = _mlp(STATE_FEATURES, width), _mlp(1, width), _ProcessDecode(1, width, width)
        self.head = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, 1))

    def forward(self, states: Tensor, trees: Tensor, lengths: Tensor) -> Tensor:
        """One value for each swarm. `trees` holds each one's edges as pairs of rows."""
        swarms, uavs, _ = states.shape
        ends = (trees + uavs * torch.arange(swarms, device=trees.device)[:, None, None]).reshape(-1, 2).T
        edges = self.edge(lengths.reshape(-1, 1)).repeat(2, 1)
        values = self.core(
            self.node(states.flatten(0, 1)), edges, torch.cat((ends, ends.flip(0)), dim=1), swarms * uavs
        )
        values = values.view(swarms, uavs, -1)
        return torch.as_tensor(self.head(torch.cat((values.mean(dim=1), values.amax(dim=1)), dim=1))[:, 0])


Actor = GraphPolicy | TablePolicy


def places(counts: Tensor) -> Tensor:
    """A mask that spreads the other rows of all graphs over one line a graph."""
    return torch.arange(TABLE_ROWS - 1, device=counts.device) < counts[:, None]


def new_actor(settings: Settings) -> Actor:
    if settings.network or settings.field is None:
        return TablePolicy(settings.network)
    return GraphPolicy(settings.field, settings.addresses, settings.width)


def logits_of(actor: Actor, graphs: Graphs) -> Tensor:
    device, inputs = (
        next(actor.parameters()).device,
        graphs[:3] if isinstance(actor, GraphPolicy) else Padded.of(graphs),
    )
    return torch.as_tensor(actor(*(torch.as_tensor(each, device=device) for each in inputs)))
