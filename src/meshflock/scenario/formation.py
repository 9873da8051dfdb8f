"""Named points: the UAVs of a formation, or ground devices."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from meshflock.core.arrays import Floats, Ints
from meshflock.core.errors import InputError, did_you_mean
from meshflock.core.graph import spanning_tree

DEFAULT_RANGE_M = 120.0
DEFAULT_SEPARATION_M = 5.0
DEFAULT_MARGIN_SHARE = 0.05


@dataclass(frozen=True, eq=False)
class Formation:
    """Ids as the user wrote them, and east-north-up positions in metres. A point's place in both is its row."""

    ids: tuple[str, ...]
    positions: Floats
    source: str = "the formation"
    """Where it came from, for messages."""

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def _row_of(self) -> dict[str, int]:
        # An accent may be stored in its letter or after it, and both look the same.
        return {unicodedata.normalize("NFC", name): row for row, name in enumerate(self.ids)}

    def rows(self, ids: Iterable[str | int]) -> Ints:
        """The rows of these ids, in their order. Raises InputError for an unknown one."""
        wanted = [unicodedata.normalize("NFC", str(name)) for name in ids]
        for name in wanted:
            if name not in self._row_of:
                raise InputError(f"there is no id {name!r} in {self.source}. {did_you_mean(name, self.ids)}")
        return np.array([self._row_of[name] for name in wanted], np.int64)

    def separation(self, asked_m: float | None = None, error_m: float = 0.0) -> float:
        """The separation to keep: as asked, or else 5 m or the least spacing if that is smaller.

        Each point may be off by `error_m`. Raises InputError if two may start closer than the separation, or on the
        same spot when none was asked.
        """
        edges, lengths = spanning_tree(self.positions)
        least = float(lengths.min(initial=np.inf)) - 2 * error_m
        if least <= 0 if asked_m is None else least < asked_m - 1e-9:
            first, second = (self.ids[row] for row in sorted(edges[lengths.argmin()]))
            errors = f" plus twice the position error of {error_m:g} m" if error_m else ""
            raise InputError(
                f"UAVs {first!r} and {second!r} in {self.source} start {lengths.min():.4g} m apart, closer than the "
                f"separation of {asked_m or DEFAULT_SEPARATION_M:g} m{errors}. "
                "Move one of them or lower the separation."
            )
        return min(DEFAULT_SEPARATION_M, least) if asked_m is None else asked_m


def link_margin(range_m: float, asked_m: float | None = None) -> float:
    """The link margin to keep: as asked, or else 5% of the range. Raises InputError if it leaves no range."""
    if asked_m is not None and asked_m >= range_m:
        raise InputError(f"a margin of {asked_m:g} m leaves nothing of the range of {range_m:g} m. Lower the margin.")
    return DEFAULT_MARGIN_SHARE * range_m if asked_m is None else asked_m


def id_as_json(name: str) -> int | str:
    """An id for a JSON list: a number if it was written as one, but `007` stays text."""
    digits = name.removeprefix("-")
    return int(name) if digits.isdecimal() and len(digits) < 16 and str(int(name)) == name else name
