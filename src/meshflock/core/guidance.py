"""The reference that a real vehicle tracks: the kinematic flight, smoothed so that its acceleration is bounded."""

from typing import NamedTuple

import numpy as np

from meshflock.core.arrays import Floats, Ints
from meshflock.core.motion import lengths

ACCELERATION_M_S2 = 2.5
_LEGS_KEPT = 12  # a relay gets a leg a second, and at 20 m/s each is smoothed over eight


class Reference(NamedTuple):
    positions: Floats
    velocities: Floats
    accelerations: Floats


def smoothing_s(speed_m_s: Floats | float) -> Floats:
    """How much later than a kinematic vehicle the reference arrives."""
    return np.maximum(np.divide(speed_m_s, ACCELERATION_M_S2), 0.5)


def _ramps(since_s: Floats, window_s: Floats, velocities: Floats) -> Reference:
    """The moving average of flights at these velocities that began so long ago, summed over the second axis."""
    share = np.clip(since_s / window_s, 0.0, 1.0)
    flown_s = share * share * window_s / 2 + np.maximum(since_s - window_s, 0.0)
    rising = ((since_s >= 0) & (since_s < window_s)) / window_s
    return Reference(*((weight[:, None] @ velocities)[:, 0] for weight in (flown_s, share, rising)))


class Guidance:
    """A moving average of straight legs stays on them, and never exceeds their speed."""

    def __init__(self, starts: Floats, speeds_m_s: Floats) -> None:
        self._speeds, self._window_s = speeds_m_s, smoothing_s(speeds_m_s)[:, None]
        self._base = starts.copy()
        self._begins, self._ends = np.zeros((2, len(starts), _LEGS_KEPT))
        self._velocities = np.zeros((len(starts), _LEGS_KEPT, 3))

    def command(self, t: float, rows: Ints, setpoints: Floats) -> None:
        """Times must not go back."""
        begins, ends, velocities = self._begins[rows], np.minimum(self._ends[rows], t), self._velocities[rows]
        flown = (ends - begins)[..., None] * velocities
        legs = setpoints - self._base[rows] - flown.sum(axis=1)
        takes_s = lengths(legs) / self._speeds[rows]
        self._base[rows] += flown[:, 0]
        self._begins[rows] = np.column_stack((begins[:, 1:], np.full(len(rows), t)))
        self._ends[rows] = np.column_stack((ends[:, 1:], t + takes_s))
        newest = legs / np.maximum(takes_s, 1e-9)[:, None]
        self._velocities[rows] = np.concatenate((velocities[:, 1:], newest[:, None]), axis=1)

    def at(self, t: float) -> Reference:
        changes = np.concatenate((self._velocities, -self._velocities), axis=1)
        moved, velocities, accelerations = _ramps(t - np.hstack((self._begins, self._ends)), self._window_s, changes)
        return Reference(self._base + moved, velocities, accelerations)


def along_route(times_s: Floats, offsets: Floats, t: float) -> Reference:
    """A route's offset, as one row. The average is centred on `t`, so it lags nowhere and only rounds the corners."""
    stretches = np.diff(offsets, axis=0) / np.maximum(np.diff(times_s), 1e-9)[:, None]
    changes = np.diff(stretches, axis=0, prepend=0.0, append=0.0) if len(stretches) else np.zeros((1, 3))
    window_s = smoothing_s(lengths(stretches).max(initial=0.0))
    return _ramps((t + window_s / 2 - times_s)[None], window_s, changes[None])
