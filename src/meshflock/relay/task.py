"""What the devices learn: a model, each device's own examples, and a test."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from meshflock.core.arrays import Floats, Singles
from meshflock.core.errors import InputError
from meshflock.core.wording import listed
from meshflock.relay.threads import one_thread

Pair = tuple[ArrayLike, ArrayLike]
"""Inputs and targets, with an example in each row."""


class Examples(NamedTuple):
    inputs: NDArray[Any]
    targets: NDArray[Any]


class Accuracy(NamedTuple):
    mean_model: float
    worst_device: float


def _as_array(values: ArrayLike) -> NDArray[Any]:
    array = np.asarray(values)
    return array.astype(np.float32, copy=False) if array.dtype.kind == "f" else array


def _examples(owner: str, pair: Pair) -> Examples:
    try:
        examples = Examples(*map(_as_array, pair))
    except (TypeError, ValueError, RuntimeError):
        examples = None
    if examples is None or any(part.dtype.kind not in "biuf" or not part.ndim for part in examples):
        raise InputError(f"the data of {owner} is not (inputs, targets). Give two arrays of numbers, a row an example.")
    inputs, targets = map(len, examples)
    if inputs != targets:
        raise InputError(f"{owner} has {inputs} inputs but {targets} targets. Give a target for each input.")
    if not inputs:
        raise InputError(f"{owner} has no data. Give it at least one example.")
    return examples


class Task(ABC):
    """A model is one flat vector: the `trained` parameters, then any running statistics."""

    first: Singles
    """The model that every device starts from."""
    trained: int

    def __init__(self, data: Mapping[str, Pair], test: Pair, step_size: float) -> None:
        """`data` is by device id. Raises InputError, naming the device, for data that is empty or out of shape."""
        if not 0 < step_size < np.inf:
            raise InputError(f"the step size must be a positive number, not {step_size}.")
        self.step_size, self.test = step_size, _examples("the test set", test)
        self.data = {str(device): _examples(f"device {str(device)!r}", pair) for device, pair in data.items()}
        for device, examples in self.data.items():
            for name, its, wanted in zip(Examples._fields, examples, self.test, strict=True):
                if its.shape[1:] != wanted.shape[1:]:
                    raise InputError(
                        f"the {name} of device {device!r} have the shape {its.shape[1:]}, and the test set's "
                        f"{wanted.shape[1:]}. Give all the same shape."
                    )

    def require(self, devices: Sequence[str]) -> None:
        if missing := [repr(device) for device in devices if device not in self.data]:
            raise InputError(f"there is no data for device {listed(missing)}. Give it some, or take it off the list.")

    def accuracy(self, models: Singles) -> Accuracy:
        """The mean model's accuracy hides disagreement, so the worst device's always goes with it."""
        with one_thread():
            scores = self.scores(np.vstack((models.mean(axis=0), models)))
        return Accuracy(float(scores[0]), float(scores[1:].min()))

    @abstractmethod
    def gradient(self, device: str, model: Singles, round_number: int) -> Singles:
        """Of the device's loss at this model, followed by the running statistics as they are after this step."""

    @abstractmethod
    def scores(self, models: Singles) -> Floats:
        """Of each row on the test set. Higher is better."""

    @abstractmethod
    def weights(self, model: Singles) -> dict[str, NDArray[Any]]:
        """By name, for saving."""
