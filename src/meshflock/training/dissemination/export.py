"""A policy's files: its weights, and the same network for ONNX Runtime."""

import functools
from pathlib import Path

import onnx
import torch

from meshflock.core.atomic import replacing
from meshflock.core.tensors import Format, read_tensors, write_tensors
from meshflock.dissemination.gnn import INPUTS, MODEL_VERSION, Learned, exported
from meshflock.dissemination.observation import EDGE_FEATURES, OWN_FEATURES, ROW_FEATURES
from meshflock.training.dissemination.network import Actor, GraphPolicy, logits_of
from meshflock.training.export import to_onnx

FORMAT = Format("a dissemination policy", MODEL_VERSION)


@functools.cache
def _graph(field: int, addresses: bool, width: int) -> bytes:
    """Exporting takes seconds, and changing the weights in an export takes none, so each shape is exported once."""
    example = torch.zeros(2, OWN_FEATURES), torch.zeros(3, ROW_FEATURES + EDGE_FEATURES), torch.arange(3)
    with torch.random.fork_rng():
        policy = GraphPolicy(field, addresses, width)
    return to_onnx(policy, example, input_names=INPUTS, dynamic_shapes=[{0: torch.export.Dim.DYNAMIC}] * len(INPUTS))


def as_onnx(policy: GraphPolicy) -> bytes:
    model, weights = onnx.load_from_string(_graph(**policy.shape)), policy.state_dict()
    model.model_version = MODEL_VERSION
    for tensor in model.graph.initializer:
        if tensor.name in weights:
            tensor.CopyFrom(onnx.numpy_helper.from_array(weights[tensor.name].cpu().numpy(), tensor.name))
    return bytes(model.SerializeToString())


def as_policy(actor: Actor) -> Learned:
    """A graph network runs as it does on board, with the weights that it has now."""
    if isinstance(actor, GraphPolicy):
        return Learned(exported(as_onnx(actor)), actor.addresses)
    return Learned(lambda graphs: logits_of(actor, graphs).numpy(force=True), actor.addresses)


def write_policy(policy: GraphPolicy, path: Path) -> None:
    """The weights, and beside them the export."""
    write_tensors(path, FORMAT, {name: each.cpu().numpy() for name, each in policy.state_dict().items()}, policy.shape)
    with replacing(path.with_suffix(".onnx")) as file:
        file.write(as_onnx(policy))


def read_policy(path: Path) -> GraphPolicy:
    arrays, shape = read_tensors(path, FORMAT)
    policy = GraphPolicy(**shape)
    policy.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
    return policy
