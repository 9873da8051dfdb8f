"""What a sweep needs to know of a kind of case."""

import os
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from meshflock.core.errors import InputError
from meshflock.experiments.sweep.settings import Written
from meshflock.scenario.fields import Section
from meshflock.scenario.keys import SettingError

KINDS = "scenario", "heal", "disseminate", "relay"
"""Each is a key of a sweep file, and a module here."""
LESS, MORE, NEITHER = 1, -1, 0
"""Which is better. A metric times this is a cost."""


class Measured(NamedTuple):
    metrics: Mapping[str, float | None]
    missed: str | None = None
    """Why the case missed its goal, if it did."""


class Kind(NamedTuple):
    """The first argument of `check` and `measure` is an instance of `model`, with paths relative to the folder."""

    model: type[Section]
    methods: Callable[[Written], Sequence[tuple[str, str]]]
    """The installed methods that bear on these settings, each with the key that chooses it."""
    check: Callable[[Any, int, Path], object]
    """Raises SettingError for what the model cannot see, such as an id that is not in a file."""
    measure: Callable[[Any, int, Path], Measured]
    metrics: Mapping[str, int]
    headline: Sequence[str]
    """The metrics that are reported by default."""
    warm_up: Callable[[], object]
    """Runs a tiny case of our own methods, so that compiling is not held against a case's time limit."""


def kind_named(name: str) -> Kind:
    kind: Kind = import_module(f"{__package__}.{name}").KIND
    return kind


def refuse_beside(case: Section, key: str, *others: str) -> None:
    """Raise SettingError if `key` is given with one of the others, which it would silently overrule."""
    for other in others:
        if getattr(case, key) and other in case.model_fields_set:
            raise SettingError((other,), f"this has no effect beside `{key}`. Keep one of the two.")


def require_named_library(planner: str, weights: Path | None) -> None:
    """Raise InputError if this shell's environment would choose the weights, which no other machine would know."""
    if planner.startswith("addiff-gt") and weights is None:
        from meshflock.healing.addiff.planner import LIBRARY_VARIABLE

        if LIBRARY_VARIABLE in os.environ:
            raise InputError(f"a sweep does not follow {LIBRARY_VARIABLE}. Unset it, and give the folder as `weights`.")
