"""From a policy's name to its maker, whichever form its entry point has."""

from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from meshflock.core import plugins
from meshflock.core.arrays import Ints
from meshflock.core.errors import InputError
from meshflock.dissemination.local import SILENT, LocalTables
from meshflock.dissemination.policy import Knowledge, Policy, PolicyMaker
from meshflock.dissemination.schedule import Schedule
from meshflock.dissemination.single import EachAlone


class _Checked:
    """Compiled code trusts what a policy chooses, so another package's choices are looked at first."""

    def __init__(self, name: str, policy: Policy) -> None:
        self._name, self.reads_rows = name, bool(policy.reads_rows)
        self._choose = plugins.guarded("policies", name, policy.choose)

    def choose(self, phase: int, tables: LocalTables, uavs: Ints) -> Ints:
        answer = self._choose(phase, tables, uavs)
        chosen = plugins.numbers("policies", self._name, answer, uavs.shape)
        if np.asarray(answer).dtype == np.bool_ or (chosen != np.rint(chosen).clip(SILENT, tables.uavs - 1)).any():
            raise plugins.broken("policies", self._name, "chose what is neither SILENT, ANYONE nor a UAV's row")
        return chosen.astype(np.int64)


def is_network(entry: Any) -> bool:
    """Whether it is a class of `torch.nn.Module`, told without importing PyTorch."""
    return isinstance(entry, type) and any(each.__module__ == "torch.nn.modules.module" for each in entry.__mro__)


def maker_named(name: str, weights: Path | None = None) -> PolicyMaker:
    """With `weights` the entry point is not imported, so that a trained network flies without PyTorch."""
    if weights:
        from meshflock.dissemination.gnn import read_trained

        plugins.require("policies", name)
        trained_as, trained = read_trained(weights)
        if trained_as != name:
            raise InputError(
                f"{weights} holds weights for the method {trained_as!r}, not {name!r}. Choose that, or give no weights."
            )
        return lambda known: trained
    entry = plugins.load("policies", name)
    if is_network(entry):
        raise InputError(
            f"{plugins.described('policies', name)} is a network, and has no weights. "
            f"Run `meshflock train dissemination --network {name}`, and give its policy.onnx."
        )
    single = hasattr(entry, "sends") and not hasattr(entry, "choose")
    make: PolicyMaker = partial(EachAlone, entry) if single else entry

    def checked(known: Knowledge) -> Policy:
        if not isinstance(policy := make(known), Schedule):
            return _Checked(name, policy)
        if not policy.turns or not np.isin(np.concatenate([*chain(*policy.turns)]), np.arange(known.uavs)).all():
            raise plugins.broken("policies", name, "returned a schedule with no turn, or with what is no UAV's row")
        return policy

    return plugins.guarded("policies", name, checked) if plugins.is_added("policies", name) else make
