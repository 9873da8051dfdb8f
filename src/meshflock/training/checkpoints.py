"""The state of a training run, from which it resumes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from meshflock.core.errors import InputError
from meshflock.core.tensors import Format, read_tensors, write_tensors

FORMAT = Format("a training checkpoint", 1)


class Checkpoint:
    """Saves and restores networks and their optimisers, with JSON values that say how far the run has come."""

    def __init__(
        self,
        path: Path,
        settings: Mapping[str, Any],
        networks: Mapping[str, torch.nn.Module],
        optimisers: Mapping[str, torch.optim.Optimizer],
    ) -> None:
        """`settings` are the JSON values that a resumed run must share with the first."""
        self._path, self._settings = path, dict(settings)
        self._networks, self._optimisers = networks, optimisers

    def save(self, progress: Mapping[str, Any]) -> None:
        tensors = {
            f"{name}/{key}": value
            for name, network in self._networks.items()
            for key, value in network.state_dict().items()
        }
        for name, optimiser in self._optimisers.items():
            for index, state in optimiser.state_dict()["state"].items():
                tensors |= {f"optimiser/{name}/{index}/{key}": value for key, value in state.items()}
        arrays = {key: value.detach().cpu().numpy() for key, value in tensors.items()}
        write_tensors(self._path, FORMAT, arrays, {"settings": self._settings, "progress": dict(progress)})

    def resume(self) -> dict[str, Any] | None:
        """The progress last saved, or None if nothing was. Raises InputError if the settings have changed."""
        if not self._path.exists():
            return None
        arrays, facts = read_tensors(self._path, FORMAT)
        for key in sorted(self._settings.keys() | facts["settings"].keys()):
            if (before := facts["settings"].get(key)) != (now := self._settings.get(key)):
                raise InputError(
                    f"{self._path} is of a run with {key} {before}, not {now}. Use that, or another --out."
                )

        def under(prefix: str) -> dict[str, torch.Tensor]:
            return {key[len(prefix) :]: torch.tensor(value) for key, value in arrays.items() if key.startswith(prefix)}

        for name, network in self._networks.items():
            try:
                network.load_state_dict(under(f"{name}/"))
            except RuntimeError:
                raise InputError(f"{self._path} is of a network with other layers. Give another --out.") from None
        for name, optimiser in self._optimisers.items():
            state: dict[int, dict[str, torch.Tensor]] = {}
            for key, value in under(f"optimiser/{name}/").items():
                index, field = key.split("/")
                state.setdefault(int(index), {})[field] = value
            optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
        return dict(facts["progress"])
