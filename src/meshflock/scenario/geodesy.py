"""The shared east-north-up frame on WGS84.

Only latitude, longitude and altitude cross the link, so neither a vehicle's own origin nor PX4's sphere matters here.
"""

from typing import NamedTuple

import numpy as np
import pymap3d

from meshflock.core.arrays import Floats
from meshflock.scenario.px4_settings import Origin

_PX4_HOME = 47.397742, 8.545594, 489.4


class Frame(NamedTuple):
    """Places are latitude, longitude and altitude on the last axis."""

    latitude_deg: float
    longitude_deg: float
    altitude_m: float

    @classmethod
    def at(cls, origin: Origin | None) -> "Frame":
        return cls(origin.latitude_deg, origin.longitude_deg, origin.altitude_m) if origin else cls(*_PX4_HOME)

    @classmethod
    def putting(cls, place: Floats, position: Floats) -> "Frame":
        """The frame in which this place has this position."""
        frame = cls(*place)
        for _ in range(3):  # North turns between the place and the origin.
            frame = cls(*frame.places(frame.positions(place) - position))
        return frame

    def positions(self, places: Floats) -> Floats:
        return np.stack(pymap3d.geodetic2enu(*places.T, *self), axis=-1)

    def places(self, positions: Floats) -> Floats:
        return np.stack(pymap3d.enu2geodetic(*positions.T, *self), axis=-1)
