"""Runs an exported network without PyTorch."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from onnxruntime import InferenceSession


def open_network(model: bytes) -> "InferenceSession":
    """On one thread: a companion computer has other work, and the networks are too small to gain from more."""
    from onnxruntime import InferenceSession, SessionOptions  # 20 MB that the default methods do without.

    options = SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return InferenceSession(model, options, providers=["CPUExecutionProvider"])
