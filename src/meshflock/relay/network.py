"""The model that devices learn: one hidden ReLU layer and cross-entropy. Each row of `models` is one device's."""

import math
from typing import NamedTuple

import numpy as np

from meshflock.core.arrays import Singles
from meshflock.core.draws import stream, uniforms
from meshflock.relay.data import Examples

PIXELS, HIDDEN, CLASSES = 64, 25, 10
_SHAPES = (PIXELS, HIDDEN), (1, HIDDEN), (HIDDEN, CLASSES), (1, CLASSES)
_ENDS = np.cumsum([math.prod(shape) for shape in _SHAPES]).tolist()
PARAMETERS: int = _ENDS[-1]


class Accuracy(NamedTuple):
    mean_model: float
    worst_device: float


def _layers(models: Singles) -> list[Singles]:
    """Views of the weights and biases."""
    spans = zip([0, *_ENDS], _ENDS, _SHAPES, strict=False)
    return [models[:, start:end].reshape(-1, *shape) for start, end, shape in spans]


def first_models(devices: int, seed: int) -> Singles:
    """One Glorot-uniform start, shared by all."""
    model = np.zeros((1, PARAMETERS), np.float32)
    for index, weights in enumerate(_layers(model)[::2]):
        draws = uniforms(stream(seed, f"layer {index}"), weights.size).reshape(weights.shape)
        weights[:] = (2 * draws - 1) * math.sqrt(6 / sum(weights.shape[1:]))
    return model.repeat(devices, axis=0)


def _forward(models: Singles, images: Singles) -> tuple[Singles, Singles]:
    first, first_bias, second, second_bias = _layers(models)
    hidden = np.maximum(images @ first + first_bias, 0)
    return hidden, hidden @ second + second_bias


def gradients(models: Singles, local: Examples) -> Singles:
    """Of each device's mean loss over its own images."""
    hidden, logits = _forward(models, local.images)
    error = np.exp(logits - logits.max(axis=2, keepdims=True))
    error /= error.sum(axis=2, keepdims=True)
    error -= local.labels[..., None] == np.arange(CLASSES)
    error /= local.labels.shape[1]
    back = (error @ _layers(models)[2].swapaxes(1, 2)) * (hidden > 0)
    parts = local.images.swapaxes(1, 2) @ back, back.sum(axis=1), hidden.swapaxes(1, 2) @ error, error.sum(axis=1)
    return np.concatenate([part.reshape(len(models), -1) for part in parts], axis=1)


def accuracy(models: Singles, test: Examples) -> Accuracy:
    """The mean model's accuracy hides disagreement, so the worst device's always goes with it."""
    with_mean = np.concatenate((models.mean(axis=0, keepdims=True), models))
    right = (_forward(with_mean, test.images)[1].argmax(axis=2) == test.labels).mean(axis=1)
    return Accuracy(float(right[0]), float(right[1:].min()))
