"""Finds back ends, policies and planners by name through entry points, so that users add theirs without a fork."""

import functools
from importlib.metadata import EntryPoint, entry_points
from typing import Any, Literal

from meshflock.core.errors import InputError, did_you_mean

Group = Literal["backends", "policies", "healing_planners", "relay_planners"]


@functools.cache
def _installed(group: Group) -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group=f"meshflock.{group}")}


def names(group: Group) -> list[str]:
    return sorted(_installed(group))


def require(group: Group, name: str) -> None:
    """Raise InputError unless `name` is installed. Nothing is imported."""
    if name not in _installed(group):
        raise InputError(
            f"{name!r} is not among the installed {group.replace('_', ' ')}. {did_you_mean(name, names(group))}"
        )


def load(group: Group, name: str) -> Any:
    require(group, name)
    return _installed(group)[name].load()
