"""Takes a network out of PyTorch, for ONNX Runtime."""

import logging
import warnings
from typing import Any

import torch


def to_onnx(network: torch.nn.Module, example: tuple[torch.Tensor, ...], **options: Any) -> bytes:
    """`options` are those of `torch.onnx.export`."""
    # The exporter talks of packages that we do not use, and of its own deprecations.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        program = torch.onnx.export(network.eval(), example, dynamo=True, opset_version=18, verbose=False, **options)
    assert program is not None
    model: Any = program.model_proto
    # Its notes hold source paths and stack traces.
    for part in model, model.graph, *model.graph.node, *model.graph.input, *model.graph.output, *model.graph.value_info:
        part.ClearField("metadata_props")
    return bytes(model.SerializeToString())
