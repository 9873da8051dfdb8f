"""Users' own models: any `torch.nn.Module`, learned from each device's own data."""

import copy
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from meshflock.core.arrays import Floats, Singles
from meshflock.core.draws import mix, stream
from meshflock.core.errors import InputError
from meshflock.core.extras import require_training
from meshflock.relay.task import Examples, Pair, Task

require_training("learning a PyTorch model")

import torch  # noqa: E402

Measure = Callable[[Any, torch.Tensor], torch.Tensor]
"""From the module's outputs and the targets to one number."""
_TESTED_AT_ONCE = 1024


def share_right(outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    return (outputs.argmax(dim=1) == targets).double().mean()


class TorchTask(Task):
    """Devices average the parameters that require a gradient, and floating-point buffers such as batch norm's."""

    def __init__(
        self,
        module: torch.nn.Module,
        data: Mapping[str, Pair],
        test: Pair,
        *,
        loss: Measure = torch.nn.functional.cross_entropy,
        score: Measure = share_right,
        step_size: float = 0.1,
        batch_size: int | None = None,
        seed: int = 0,
    ) -> None:
        """All start from a copy of `module`. `score` is a mean over examples, and higher is better.

        A step is on `batch_size` of the device's examples, or on all. Raises InputError, naming the device, for data
        that the module cannot take.
        """
        super().__init__(data, test, step_size)
        if batch_size is not None and batch_size < 1:
            raise InputError(f"the batch size must be at least 1, not {batch_size}.")
        self._module, self._loss, self._score = copy.deepcopy(module).cpu().float(), loss, score
        self._batch_size, self._seed = batch_size, seed
        self._parameters = [each for each in self._module.parameters() if each.requires_grad]
        if not self._parameters:
            raise InputError("the module has no parameter to train. Give one whose parameters require a gradient.")
        self._counters = [(each, each.clone()) for each in self._module.buffers() if not each.is_floating_point()]
        self._statistics = [each for each in self._module.buffers() if each.is_floating_point()]
        self.first = _joined([*self._parameters, *self._statistics])
        self.trained = sum(each.numel() for each in self._parameters)
        for device in self.data:
            self._try(f"device {device!r}", self.gradient, device, self.first, 0)
        self._try("the test set", self.scores, self.first[None])

    def gradient(self, device: str, model: Singles, round_number: int) -> Singles:
        self._load(model).train()
        examples, key = self.data[device], mix(stream(self._seed, f"batch of {device}"), round_number)
        rows: Any = slice(None)
        if self._batch_size and self._batch_size < len(examples.targets):
            rows = np.random.default_rng(key).choice(len(examples.targets), self._batch_size, replace=False)
        with torch.random.fork_rng(devices=()), torch.enable_grad():
            torch.default_generator.manual_seed(key)  # so that dropout does not depend on who else is hosted here
            loss = self._measure(self._loss, examples, rows)
            gradients = torch.autograd.grad(loss, self._parameters, materialize_grads=True)
        return _joined([*(each.to_dense() for each in gradients), *self._statistics])

    def scores(self, models: Singles) -> Floats:
        count = len(self.test.targets)
        batches = [slice(start, min(start + _TESTED_AT_ONCE, count)) for start in range(0, count, _TESTED_AT_ONCE)]
        scores = np.zeros(len(models))
        with torch.no_grad():
            for row, model in enumerate(models):
                self._load(model).eval()
                for rows in batches:
                    scores[row] += float(self._measure(self._score, self.test, rows)) * (rows.stop - rows.start) / count
        return scores

    def weights(self, model: Singles) -> dict[str, NDArray[Any]]:
        """The module's `state_dict`."""
        return {name: tensor.numpy().copy() for name, tensor in self._load(model).state_dict().items()}

    def _load(self, model: Singles) -> torch.nn.Module:
        tensors = [*self._parameters, *self._statistics]
        parts = torch.from_numpy(model).split([each.numel() for each in tensors])  # type: ignore[no-untyped-call]
        with torch.no_grad():
            for tensor, values in [*zip(tensors, parts, strict=True), *self._counters]:
                tensor.copy_(values.view_as(tensor))
        return self._module

    def _measure(self, measure: Measure, examples: Examples, rows: Any) -> torch.Tensor:
        inputs, targets = (torch.tensor(part[rows]) for part in examples)
        return measure(self._module(inputs), targets if targets.is_floating_point() else targets.long())

    @staticmethod
    def _try(owner: str, work: Callable[..., object], *arguments: object) -> None:
        try:
            work(*arguments)
        except (RuntimeError, ValueError, IndexError, TypeError) as error:
            raise InputError(
                f"the module cannot take the data of {owner} ({error}). Make the data, the module and the loss agree."
            ) from error


def _joined(tensors: list[torch.Tensor]) -> Singles:
    return torch.cat([each.detach().reshape(-1) for each in tensors]).numpy()
