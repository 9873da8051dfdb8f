"""Runs an exported network without PyTorch."""

from onnxruntime import InferenceSession, SessionOptions


def open_network(model: bytes) -> InferenceSession:
    """On one thread: a companion computer has other work, and the networks are too small to gain from more."""
    options = SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return InferenceSession(model, options, providers=["CPUExecutionProvider"])
