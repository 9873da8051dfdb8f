"""Who is gone, as the station sees it. Silence only raises a suspicion; calls by id turn it into a verdict."""

from collections.abc import Sequence

import numpy as np
from scipy.special import betaln

from meshflock.core.arrays import NO_ROWS, Bools, Floats, Ints
from meshflock.healing.inference import closure
from meshflock.radio.timing import MOST_SHARING, SHARED_SLOTS

WRONG_VERDICT_CHANCE = 1e-9
_LIKELY_CHANCE = 1e-3
_PRIOR_MISSED, _PRIOR_ANSWERED = 3, 7  # weak and wary: with no measurement, a verdict takes 79 calls
_ENOUGH_ANSWERS = 300
_CROWD = 3  # turns' worth of likely losses, past which they share slots
_SHARED_WORTH = 0.5  # of a miss, since two vehicles that are alive after all would drown each other


class RollCall:
    def __init__(self, vehicles: int, patience: int, phase: int = 0) -> None:
        """`patience` is the silence, in phases, that means a missed heartbeat. It is counted from `phase`."""
        self._patience = patience
        self.lost = np.zeros(vehicles, np.bool_)
        self._suspected = np.zeros(vehicles, np.bool_)
        self._named = np.zeros(vehicles, np.bool_)
        """Reported missing by a neighbour, and not yet followed up by a closure."""
        self._reporting = np.zeros(vehicles, np.bool_)
        self._undecided = np.zeros(vehicles, np.bool_)
        """Suspects at the time of the last verdict, who may well share its cause."""
        self._off_the_mesh, self._has_deputy = np.zeros((2, vehicles), np.bool_)
        self._heard_at, self._called_at, self._named_at, self._missed_from = np.full((4, vehicles), phase)
        self._misses = np.zeros(vehicles)
        self._fading, self._sharing = np.zeros((2, vehicles), np.bool_)
        """Suspects that are most likely lost, and those of them that last had to share a slot."""
        self._cleared_at = np.full(vehicles, -patience, np.int64)
        self._called = NO_ROWS
        self._missed, self._answered = _PRIOR_MISSED, _PRIOR_ANSWERED

    @property
    def in_flux(self) -> bool:
        """Whether more verdicts are likely to follow the last one."""
        return bool(self._undecided.any())

    def chance_of_missing(self, calls: Ints | Floats) -> Floats:
        """That a living vehicle misses this many calls in a row, allowing for doubt about the measured loss."""
        return np.asarray(np.exp(betaln(self._missed + calls, self._answered) - betaln(self._missed, self._answered)))

    def hear(self, phase: int, vehicle: int, missing: Sequence[int], through_deputy: bool = False) -> None:
        """Any frame clears its sender, and takes back a verdict on it."""
        if self._named[vehicle]:
            self._cleared_at[vehicle] = phase
        if not (through_deputy or self.lost[vehicle]):  # A long silence says nothing of random loss.
            self._missed += int(self._misses[vehicle])
        self._off_the_mesh[vehicle], self._fading[vehicle], self._has_deputy[vehicle] = False, False, through_deputy
        self.lost[vehicle] = self._suspected[vehicle] = self._named[vehicle] = self._undecided[vehicle] = False
        self._heard_at[vehicle], self._misses[vehicle], self._reporting[vehicle] = phase, 0, bool(missing)
        for other in missing:
            self._off_the_mesh[other] = True
            # Reports repeat, so a neighbour that is only out of range would be called without end.
            if not (self._named[other] or self.lost[other]) and phase - self._cleared_at[other] >= self._patience:
                self._named[other], self._suspected[other], self._named_at[other] = True, True, phase

    def judge(self, phase: int, links: Ints, grace: int = 0, ward_grace: int = 0) -> None:
        """Count the last call's silences. `links` are the snapshot's.

        A vehicle that no neighbour misses may only have lost the ground link, and has `grace` phases to find a deputy.
        One that had a deputy has `ward_grace` to find another.
        """
        silent = self._called[self._heard_at[self._called] <= self._called_at[self._called]]
        self._answered += len(self._called) - len(silent)
        self._called = NO_ROWS
        self._suspected |= (phase - self._heard_at > self._patience) & ~self.lost
        if not len(silent):
            return
        self._missed_from[silent[self._misses[silent] == 0]] = phase
        self._misses[silent] += np.where(self._sharing[silent], _SHARED_WORTH, 1.0)
        self._suspected[silent] = True
        chance = self.chance_of_missing(self._misses)
        # A closure from every report would run through the whole swarm at each lost beacon.
        if (likely := self._named & (chance < _LIKELY_CHANCE)).any():
            spoke = (self._reporting | (self._heard_at > self._named_at[likely].min())) & (self._misses == 0)
            self._suspected |= closure(links, likely, spoke) & ~self.lost
            self._named &= ~likely
        overdue = phase - self._missed_from >= np.where(self._has_deputy, ward_grace, grace * ~self._off_the_mesh)
        self._fading = (chance < _LIKELY_CHANCE) & overdue
        if (verdicts := self._suspected & (chance < WRONG_VERDICT_CHANCE) & overdue).any():
            self.lost |= verdicts
            self._suspected &= ~verdicts
            self._undecided = self._suspected.copy()

    def call(self, phase: int, owing: Bools, room: int) -> Ints:
        """Whom to call now: suspects and those `owing` an answer, and at first others too, to measure the loss.

        `room` is the slots of a turn. After a great loss more are called: those unlikely to answer come last.
        """
        urgent = self._suspected | owing
        candidates = np.flatnonzero((urgent | (self._answered < _ENOUGH_ANSWERS)) & ~self.lost)
        waiting = candidates[np.lexsort((self._called_at[candidates], ~urgent[candidates]))]
        fading, self._sharing[:] = self._fading[waiting], False
        if np.count_nonzero(fading) > _CROWD * room:
            self._called = np.append(waiting[~fading][: room - SHARED_SLOTS], waiting[fading])[: room + MOST_SHARING]
            self._sharing[self._called[room - SHARED_SLOTS :]] = True
        else:
            self._called = waiting[:room]
        self._called_at[self._called] = phase
        return self._called
