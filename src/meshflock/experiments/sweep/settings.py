"""The keys of a sweep file."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from meshflock.experiments.sweep.limits import MAX_CASES, MAX_METHODS, MAX_TIMEOUT_S
from meshflock.scenario.fields import FilePath, FirstFormat, Id, Number, Section, Seed

ALL = "all"
Written = dict[str, Any]
"""Keys and their values, as text."""


def _seeds(written: Any) -> Any:
    if isinstance(written, list):
        return written
    if not (match := re.fullmatch(r"(?:([0-9]{1,18}) *(?:to|-) *)?([0-9]{1,18})", str(written))):
        raise ValueError("give a count such as 20, a range such as `100 to 119`, or a list such as [1, 5, 9].")
    seeds = range(int(match[1]), int(match[2]) + 1) if match[1] else range(int(match[2]))
    if not 1 <= len(seeds) <= MAX_CASES:
        raise ValueError(f"these are {len(seeds):,} seeds. Give from 1 to {MAX_CASES:,}.")
    return tuple(seeds)


def _distinct(items: tuple[Any, ...]) -> tuple[Any, ...]:
    seen: set[str] = set()
    for text in map(repr, items):
        if text in seen:
            raise ValueError(f"{text} is listed twice. Keep one.")
        seen.add(text)
    return items


def _methods(written: Any) -> Any:
    if isinstance(written, dict):
        return written
    names = [written] if isinstance(written, str) else written
    if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise ValueError(f"give a list of names, `{ALL}`, or a section of `label: {{key: value}}` lines.")
    return dict.fromkeys(_distinct(tuple(names)))


def _section(written: Any) -> Any:
    if not isinstance(written, dict | None):
        raise ValueError("this should be a section of `key: value` lines.")
    return written or {}


def _values(written: Any) -> Any:
    if isinstance(written, dict):
        raise ValueError("write the whole key on one line, with its values in a list, as in `radio.loss: [0, 0.1]`.")
    return written


Keyed = Annotated[Written, BeforeValidator(_section)]
Seeds = Annotated[tuple[Seed, ...], Field(min_length=1), BeforeValidator(_seeds), AfterValidator(_distinct)]
Values = Annotated[tuple[Any, ...], Field(min_length=1), BeforeValidator(_values), AfterValidator(_distinct)]


class Group(Section):
    """A part of a sweep that is reported by itself."""

    set: Keyed = Field(default={})
    seeds: Seeds | None = None


class SweepSettings(Section):
    """It has one of `scenario`, `heal`, `disseminate` and `relay`, whose keys `vary`, `groups` and `methods` set."""

    format: FirstFormat = 1
    name: str | None = None
    scenario: FilePath | None = None
    heal: Keyed = Field(default={})
    disseminate: Keyed = Field(default={})
    relay: Keyed = Field(default={})
    methods: Annotated[dict[Id, Keyed], Field(max_length=MAX_METHODS), BeforeValidator(_methods)] = Field(default={})
    """By label, the keys that make a method. With none, the label is the name of an installed one."""
    reference: str | None = None
    """The method that the others are compared with. By default the first."""
    vary: Annotated[dict[str, Values], BeforeValidator(_section)] = Field(default={})
    groups: Annotated[dict[Id, Group], BeforeValidator(_section)] = Field(default={})
    seeds: Seeds = tuple(range(10))
    metrics: Annotated[tuple[str, ...], AfterValidator(_distinct)] = ()
    """Those that the report compares. The table has all."""
    timeout_s: Annotated[Number, Field(gt=0, le=MAX_TIMEOUT_S)] = 600.0
    inputs: tuple[FilePath, ...] = ()
    """Files and folders that cases need, besides those that their keys name."""
