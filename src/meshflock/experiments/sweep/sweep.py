"""A sweep with every combination spelt out, every file read and every key checked."""

import itertools
import shlex
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from meshflock.core.errors import InputError
from meshflock.experiments.sweep.inputs import Inputs
from meshflock.scenario.fields import Section

Value = bool | int | float | str | None


@dataclass(frozen=True, eq=False)
class Variant:
    """One method at one point, which is one value of each varied key in one group."""

    group: str
    point: tuple[Value, ...]
    fixed: Mapping[str, Value]
    """The values of the keys that groups set."""
    method: str
    seeds: Sequence[int]
    settings: Section
    digest: str
    """Of all that decides its results but the seed and the code."""


class Case(NamedTuple):
    variant: Variant
    seed: int

    @property
    def id(self) -> str:
        return f"{self.variant.digest}-{self.seed}"


@dataclass(frozen=True)
class Sweep:
    path: Path
    name: str
    kind: str
    varied: Sequence[str]
    methods: Sequence[str]
    reference: str
    metrics: Sequence[str]
    """Those asked for, if any."""
    timeout_s: float
    variants: Sequence[Variant]
    inputs: Inputs
    written: Mapping[str, Any]
    """What the file says, without its comments and layout."""

    @property
    def size(self) -> int:
        return sum(len(variant.seeds) for variant in self.variants)

    def case(self, name: str) -> Case:
        """By its id. Raises InputError if there is none."""
        for case in self.cases():
            if case.id == name:
                return case
        raise InputError(
            f"{self.path} has no case {name!r}. Copy an id from cases.csv. If the file or an input has changed since, "
            "put it back as it was."
        )

    def described(self, case: Case) -> str:
        variant = case.variant
        point = (f"{key} = {value_text(value)}" for key, value in zip(self.varied, variant.point, strict=True))
        return f"{variant.method} ({', '.join(filter(None, [variant.group, *point, f'seed {case.seed}']))})"

    def cases(self) -> Iterator[Case]:
        """Seed by seed, so that the time left can be told from the time so far."""
        for turn in itertools.zip_longest(*(variant.seeds for variant in self.variants)):
            yield from (Case(each, seed) for each, seed in zip(self.variants, turn, strict=True) if seed is not None)

    def replay(self, case: Case) -> str:
        """The command that runs this case alone, from any folder."""
        return shlex.join([sys.executable, "-m", "meshflock", "sweep", str(self.path.absolute()), "--case", case.id])


def value_text(value: Value) -> str:
    return (
        f"{value:.12g}" if isinstance(value, float) else str(value).lower() if isinstance(value, bool) else str(value)
    )
