"""Finds back ends, policies, planners and channel models by name through entry points, so that users need no fork."""

import functools
import logging
import traceback
from collections.abc import Callable
from importlib.metadata import EntryPoint, entry_points
from typing import Any, Literal, ParamSpec, TypeVar

import numpy as np

from meshflock.core.arrays import Floats
from meshflock.core.errors import InputError, MeshflockError, did_you_mean

Group = Literal["backends", "policies", "healing_planners", "relay_planners", "channel_models"]
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_NOUNS: dict[Group, str] = {
    "backends": "back end",
    "policies": "policy",
    "healing_planners": "healing planner",
    "relay_planners": "relay planner",
    "channel_models": "channel model",
}
_OUR_PACKAGES = "meshflock", "meshflock-ros", "meshflock_ros"
_log = logging.getLogger(__name__)


class PluginError(InputError, ValueError):
    """A plug-in cannot be loaded, raised, or broke its contract. A UAV refuses an order that gives a ValueError."""


@functools.cache
def _installed(group: Group) -> dict[str, list[EntryPoint]]:
    found: dict[str, list[EntryPoint]] = {}
    for point in entry_points(group=f"meshflock.{group}"):
        found.setdefault(point.name, []).append(point)
    return found


def _package(point: EntryPoint) -> str:
    assert point.dist
    return f"{point.dist.name} {point.dist.version}"


def _is_ours(point: EntryPoint) -> bool:
    return _package(point).split()[0] in _OUR_PACKAGES


@functools.cache
def _point(group: Group, name: str) -> EntryPoint:
    """No package can take one of our names, or another's unnoticed."""
    require(group, name)
    first, *rivals = sorted(_installed(group)[name], key=lambda point: (not _is_ours(point), _package(point)))
    if rivals:
        clash = f"{_package(first)} and {_package(rivals[0])} both have a {_NOUNS[group]} called {name!r}"
        if not _is_ours(first):
            raise PluginError(f"{clash}. Rename or uninstall one.")
        _log.warning("warning: %s. The first is used, so rename the second.", clash)
    return first


def names(group: Group) -> list[str]:
    return sorted(_installed(group))


def require(group: Group, name: str) -> None:
    """Raise InputError unless `name` is installed. Nothing is imported."""
    if name not in _installed(group):
        raise InputError(
            f"{name!r} is not among the installed {group.replace('_', ' ')}. {did_you_mean(name, names(group))}"
        )


@functools.cache
def is_added(group: Group, name: str) -> bool:
    """Whether a package other than ours brought it."""
    return name in _installed(group) and not any(map(_is_ours, _installed(group)[name]))


def described(group: Group, name: str) -> str:
    package = f" of the package {_package(_point(group, name))}" if is_added(group, name) else ""
    return f"the {_NOUNS[group]} {name!r}{package}"


def broken(group: Group, name: str, problem: str) -> PluginError:
    """`problem` is what the plug-in did, such as "returned nothing"."""
    return PluginError(f"{described(group, name)} {problem}. Mend it, or choose another.")


def guarded(group: Group, name: str, function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """A part of a plug-in, whose exceptions say which package to mend, and where."""

    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        try:
            return function(*arguments, **keywords)
        except MeshflockError:
            raise
        except (Exception, SystemExit) as error:
            raise broken(group, name, f"raised {_explained(error, _point(group, name))}") from error

    return call if is_added(group, name) else function


def _explained(error: BaseException, point: EntryPoint) -> str:
    places = [
        f" (in {frame.f_code.co_filename}, line {line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] == point.module.partition(".")[0]
    ]
    return f"{type(error).__name__}: {str(error).removesuffix('.')}{''.join(places[-1:])}"


def numbers(group: Group, name: str, answer: object, shape: tuple[int, ...], finite: bool = True) -> Floats:
    """A plug-in's answer as an array, or PluginError if it is not one of this shape."""
    try:
        array = np.asarray(answer).astype(np.float64, casting="same_kind", copy=False)
    except (TypeError, ValueError, RuntimeError):
        raise broken(group, name, f"returned a {type(answer).__name__} that is no array of numbers") from None
    if array.shape != shape:
        raise broken(group, name, f"returned an array of shape {array.shape}, not {shape}")
    if finite and not np.isfinite(array).all():
        raise broken(group, name, "returned a number that is not finite")
    return array


def load(group: Group, name: str) -> Any:
    return guarded(group, name, _point(group, name).load)()


def added(group: Group, trial: Callable[[str], object]) -> list[str]:
    """The names that other packages brought, for a benchmark. One whose `trial` fails is left out, with a warning."""
    working = []
    for name in filter(functools.partial(is_added, group), names(group)):
        try:
            trial(name)
        except InputError as error:
            _log.warning("warning: left out, because %s", error)
        else:
            working.append(name)
    return working
