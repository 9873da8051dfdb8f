"""Kinematic vehicles: each flies straight to its setpoint at its speed, and stops there."""

import numpy as np

from meshflock.core.arrays import Floats, Ints
from meshflock.core.motion import lengths, towards


class KinematicVehicles:
    def __init__(self, positions: Floats, speeds_m_s: Floats) -> None:
        self._speeds, self._t = speeds_m_s, 0.0
        self._starts, self._departures = positions.copy(), np.zeros(len(positions))
        self._still_from = 0.0
        self._positions: Floats | None = positions
        self.setpoints = positions.copy()

    @property
    def positions(self) -> Floats:
        """Worked out from each leg's start, so they do not depend on which instants were visited."""
        if self._positions is None:
            self._positions = towards(self._starts, self.setpoints, (self._t - self._departures) * self._speeds)
        return self._positions

    def advance(self, t: float) -> None:
        if self._t <= self._still_from:
            self._positions = None
        self._t = t

    def command(self, rows: Ints, setpoints: Floats) -> None:
        new = (setpoints != self.setpoints[rows]).any(axis=1)
        rows = rows[new]
        self._starts[rows], self._departures[rows], self.setpoints[rows] = self.positions[rows], self._t, setpoints[new]
        self._still_from = (
            float((self._departures + lengths(self.setpoints - self._starts) / self._speeds).max()) + 1e-6
        )
