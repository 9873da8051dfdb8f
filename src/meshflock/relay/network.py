"""The built-in model, which needs no PyTorch: one hidden ReLU layer and cross-entropy."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from meshflock.core.arrays import Floats, Ints, Singles
from meshflock.core.compiled import compiled
from meshflock.core.draws import stream, uniforms
from meshflock.core.errors import InputError
from meshflock.relay.task import Examples, Pair, Task

HIDDEN = 25
MOST_CLASSES = 10_000
_SCORED_AT_ONCE = 32


@compiled
def _layers(model: Singles, features: int, classes: int) -> tuple[Singles, Singles, Singles, Singles]:
    """Views of the weights and biases, laid out as PyTorch's linear layers have them."""
    first_end = HIDDEN * features
    second_start, second_end = first_end + HIDDEN, len(model) - classes
    first, second = model[:first_end], model[second_start:second_end]
    return (
        first.reshape(HIDDEN, features),
        model[first_end:second_start],
        second.reshape(classes, HIDDEN),
        model[second_end:],
    )


@compiled
def _gradient(model: Singles, inputs: Singles, labels: Ints, classes: int) -> Singles:
    count, features = inputs.shape
    gradient = np.empty_like(model)
    first, first_bias, second, second_bias = _layers(model, features, classes)
    of_first, of_first_bias, of_second, of_second_bias = _layers(gradient, features, classes)
    hidden = np.dot(inputs, first.T)
    for row in range(count):
        for unit in range(HIDDEN):
            level = hidden[row, unit] + first_bias[unit]
            hidden[row, unit] = 0 if level < 0 else level
    error = np.dot(hidden, second.T)
    of_first_bias[:] = of_second_bias[:] = 0
    for row in range(count):
        highest, total = np.float32(-np.inf), np.float32(0)
        for label in range(classes):
            error[row, label] += second_bias[label]
            highest = max(highest, error[row, label])
        for label in range(classes):
            error[row, label] = math.exp(error[row, label] - highest)
            total += error[row, label]
        for label in range(classes):
            error[row, label] = (error[row, label] / total - (label == labels[row])) / count
            of_second_bias[label] += error[row, label]
    back = np.dot(error, second)
    for row in range(count):
        for unit in range(HIDDEN):
            back[row, unit] *= hidden[row, unit] > 0
            of_first_bias[unit] += back[row, unit]
    np.dot(error.T, hidden, of_second)
    np.dot(back.T, inputs, of_first)
    return gradient


def _flat(owner: str, examples: Examples) -> Examples:
    inputs, labels = examples
    if labels.ndim > 1 or labels.dtype.kind == "f" or not 0 <= labels.min() <= labels.max() < MOST_CLASSES:
        raise InputError(f"the targets of {owner} must be class numbers, whole and from 0 to {MOST_CLASSES - 1:,}.")
    return Examples(np.require(inputs.reshape(len(inputs), -1), np.float32, ["C", "W"]), labels.astype(np.int64))


class DenseTask(Task):
    """The paper's network, sized to the data. A device's step is on all its examples, and the score is accuracy."""

    def __init__(self, data: Mapping[str, Pair], test: Pair, *, step_size: float = 0.1, seed: int = 0) -> None:
        super().__init__(data, test, step_size)
        self.test = _flat("the test set", self.test)
        self.data = {device: _flat(f"device {device!r}", examples) for device, examples in self.data.items()}
        features = self.test.inputs.shape[1]
        classes = 1 + max(int(examples.targets.max()) for examples in (self.test, *self.data.values()))
        self._shape, self.trained = (features, classes), HIDDEN * (features + 1) + classes * (HIDDEN + 1)
        self.first = np.zeros(self.trained, np.float32)
        for index, weights in enumerate(_layers(self.first, *self._shape)[::2]):
            draws = uniforms(stream(seed, f"layer {index}"), weights.size).reshape(weights.shape)
            weights[:] = (2 * draws - 1) * math.sqrt(6 / sum(weights.shape))  # Glorot's uniform start

    def gradient(self, device: str, model: Singles, round_number: int) -> Singles:
        return _gradient(model, *self.data[device], self._shape[1])

    def scores(self, models: Singles) -> Floats:
        right = []
        for start in range(0, len(models), _SCORED_AT_ONCE):
            layers = (_layers(model, *self._shape) for model in models[start : start + _SCORED_AT_ONCE])
            first, first_bias, second, second_bias = map(np.array, zip(*layers, strict=True))
            hidden = (np.concatenate(first) @ self.test.inputs.T).reshape(len(first), HIDDEN, -1)
            hidden += first_bias[..., None]
            logits = np.maximum(hidden, 0, out=hidden).swapaxes(1, 2) @ second.swapaxes(1, 2) + second_bias[:, None]
            right.append((logits.argmax(axis=2) == self.test.targets).mean(axis=1))
        return np.concatenate(right)

    def weights(self, model: Singles) -> dict[str, NDArray[Any]]:
        """Named as in `Sequential(Linear, ReLU, Linear)`."""
        return dict(zip(("0.weight", "0.bias", "2.weight", "2.bias"), _layers(model, *self._shape), strict=True))
