"""What the person at the station has asked for."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from meshflock.agents.agent import Record
from meshflock.core.arrays import Floats
from meshflock.radio.frames import Kind, unwrap, wrap

_MODES = "fly", "hold", "step aside", "land"


class Command(NamedTuple):
    kind: Literal["hold", "resume", "land", "go_to"]
    row: int = 0
    place: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """Relative to the route."""


class Wishes:
    """The mode is stored, so that a station that restarts does not set a held swarm flying."""

    def __init__(self, station: int, stored: Sequence[bytes]) -> None:
        self._station = station
        bodies = [body for kind, _, body in map(unwrap, stored) if kind == Kind.LAND]
        self._recorded = bodies[-1] if bodies else bytes(1)
        self.mode = _MODES[self._recorded[0]]
        """A landing has two: stacked UAVs first step aside."""
        self.land_body = self._recorded[1:]
        """Of the frame that tells the vehicles to land, once it is due."""
        self.moves: dict[int, Floats] = {}
        """By row, until the order that flies them starts."""
        self.stop = self.mode in ("hold", "step aside")
        """Whether the flight that is under way is to be stopped."""
        self.placed: set[int] = set()
        """Rows that healing leaves where the operator put them."""

    @property
    def holding(self) -> bool:
        return self.mode != "fly"

    @property
    def landing(self) -> bool:
        return self.mode in _MODES[2:]

    def targets(self, places: Floats) -> Floats:
        return np.array([self.moves.get(row, place) for row, place in enumerate(places)])

    def new_records(self) -> list[Record]:
        before, self._recorded = self._recorded, bytes([_MODES.index(self.mode)]) + self.land_body
        return (
            []
            if before == self._recorded
            else [Record([self._station], wrap(Kind.LAND, self._station, self._recorded))]
        )
