"""What each UAV last told the station, and so whom the station is waiting for."""

import numpy as np

from meshflock.agents.briefing import Briefing
from meshflock.agents.messages import Status
from meshflock.agents.snapshot import to_metres
from meshflock.core.arrays import Bools
from meshflock.healing.rollcall import WRONG_VERDICT_CHANCE, RollCall

_PASSED_ON_STALL = 0.25  # a status that came through deputies is late by some beacons


class Roster:
    def __init__(self, briefing: Briefing, rollcall: RollCall) -> None:
        uavs, self._rollcall = briefing.uavs, rollcall
        self.snapshot = briefing.first
        self.offer: int | None = None
        """The number of the order that is waiting for acknowledgements."""
        self.unsure = np.ones(uavs, np.bool_)
        """UAVs that have not reported from the end of their last leg."""
        self.places = briefing.first.positions.copy()
        """As reported by UAVs that the snapshot does not place."""
        self.spared = np.zeros(uavs, np.bool_)
        """UAVs that have left to be relays. Orders list them with the lost."""
        self._asked_at = self._allowance = 0
        self._epoch, self._digest, self._acknowledged, self._changed_at, self._serial = np.zeros((5, uavs), np.int64)
        self._stalls = np.zeros(uavs)
        self._in_place, self._disagrees = np.zeros((2, uavs), np.bool_)

    def ask(self, phase: int, allowance: int) -> None:
        """The UAVs have been asked for something that begins in this phase and takes so many."""
        self._asked_at, self._allowance = phase, allowance

    def hear(self, phase: int, row: int, status: Status, centimetres: bytes) -> None:
        if status.serial and status.serial == self._serial[row]:
            return  # A deputy repeats its ward's last word.
        if status.snapshot != self._digest[row]:
            self._changed_at[row], self._stalls[row] = phase, 0
        if centimetres:
            self.places[row] = to_metres(centimetres)
        self._epoch[row], self._digest[row], self._acknowledged[row] = status[:3]
        self._in_place[row], self._disagrees[row], self._serial[row] = status.in_place, status.disagrees, status.serial
        if status.in_place and status.snapshot == self.snapshot.digest:
            self.unsure[row] = False
        if status.working or self._ready(row):
            self._stalls[row] = 0
        elif phase > max(self._changed_at[row], self._asked_at) + self._allowance:
            self._stalls[row] += _PASSED_ON_STALL if status.serial else 1

    @property
    def stuck(self) -> Bools:
        """Survivors to plan around: they disagree, or answer but stay off their place longer than loss explains."""
        stuck = self._disagrees.copy()
        if self._stalls.any():
            stuck |= self._rollcall.chance_of_missing(self._stalls) < WRONG_VERDICT_CHANCE
        return stuck & ~self.gone

    @property
    def awaited(self) -> Bools:
        return ~(self._ready(slice(None)) | self.gone | self.stuck)

    def owing(self, phase: int) -> Bools:
        """The UAVs to call: those that should by now have something new to say."""
        if phase >= self._asked_at + self._allowance:
            return self.awaited
        return np.asarray(self.awaited & (self._digest != self.snapshot.digest) & (phase >= self._asked_at))

    def standings_behind(self) -> set[tuple[int, int]]:
        """The epoch and the snapshot's digest of each survivor that lacks the current one."""
        behind = ~self.gone & (self._digest != self.snapshot.digest)
        return set(zip(self._epoch[behind].tolist(), self._digest[behind].tolist(), strict=True))

    def any_yet_to_derive(self, number: int) -> bool:
        return bool(((self._acknowledged < number) & ~self.gone).any())

    @property
    def gone(self) -> Bools:
        return self._rollcall.lost[: len(self.unsure)] | self.spared

    def _ready(self, rows: int | slice) -> Bools:
        ready = (self._digest[rows] == self.snapshot.digest) & self._in_place[rows]
        return np.asarray(ready & (self._acknowledged[rows] == self.offer) if self.offer else ready)
