"""A policy's files: its weights, and the same network for ONNX Runtime."""

import functools
from pathlib import Path
from typing import Any

import onnx
import torch

from meshflock.core import plugins
from meshflock.core.atomic import write_whole
from meshflock.core.errors import InputError
from meshflock.core.tensors import Format, read_tensors, write_tensors
from meshflock.dissemination.gnn import INPUTS, METHOD_KEY, MODEL_VERSION, Learned, exported
from meshflock.dissemination.observation import OWN_FEATURES, ROW_NAMES, Graphs, Padded
from meshflock.training.dissemination.network import Actor, GraphPolicy, TablePolicy
from meshflock.training.export import to_onnx

FORMAT = Format("a dissemination policy", MODEL_VERSION)


def _shaped(**shape: Any) -> Actor:
    with torch.random.fork_rng():
        return TablePolicy(**shape) if "network" in shape else GraphPolicy(**shape)


@functools.cache
def _graph(**shape: Any) -> bytes:
    """Exporting takes seconds, and changing the weights in an export takes none, so each shape is exported once."""
    policy, rows = _shaped(**shape), torch.arange(3)
    parts = torch.zeros(2, OWN_FEATURES), torch.zeros(3, len(ROW_NAMES)), rows, torch.tensor([2, 1]), rows
    free = {0: torch.export.Dim.DYNAMIC}
    if isinstance(policy, GraphPolicy):
        return to_onnx(policy, parts[:3], input_names=INPUTS, dynamic_shapes=[free] * len(INPUTS))
    example = tuple(map(torch.as_tensor, Padded.of(Graphs(*(each.numpy() for each in parts)))))
    policy(*(each.clone() for each in example))  # A fault is told more plainly outside the exporter.
    try:
        # Unoptimised, so that no weight is folded into a constant of another name.
        return to_onnx(policy, example, input_names=Padded._fields, dynamic_shapes=[free] * 4, optimize=False)
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0].removesuffix(".")
        raise plugins.broken("policies", policy.name, f"cannot be exported to ONNX: {cause}") from error


def as_onnx(policy: Actor) -> bytes:
    model = onnx.load_from_string(_graph(**policy.shape))
    weights = {**dict(policy.named_buffers(remove_duplicate=False)), **policy.state_dict()}
    model.model_version = MODEL_VERSION
    if isinstance(policy, TablePolicy):
        model.metadata_props.add(key=METHOD_KEY, value=policy.name)
    for tensor in model.graph.initializer:
        if tensor.name in weights:
            tensor.CopyFrom(onnx.numpy_helper.from_array(weights[tensor.name].cpu().numpy(), tensor.name))
    return bytes(model.SerializeToString())


def as_policy(actor: Actor) -> Learned:
    """It runs as it does on board, with the weights that it has now."""
    return Learned(exported(as_onnx(actor)), actor.addresses)


def write_policy(policy: Actor, path: Path) -> None:
    """The weights, and beside them the export."""
    write_tensors(path, FORMAT, {name: each.cpu().numpy() for name, each in policy.state_dict().items()}, policy.shape)
    write_whole(path.with_suffix(".onnx"), as_onnx(policy))


def read_policy(path: Path) -> Actor:
    arrays, shape = read_tensors(path, FORMAT)
    policy = _shaped(**shape)
    try:
        policy.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
    except RuntimeError:
        raise InputError(f"{path} does not fit the network, whose layers must have changed. Train it anew.") from None
    return policy
