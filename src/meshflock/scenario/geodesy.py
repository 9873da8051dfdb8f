"""The shared east-north-up frame on WGS84.

Only latitude, longitude and altitude cross the link, so neither a vehicle's own origin nor PX4's sphere matters here.
"""

from typing import NamedTuple

import numpy as np

from meshflock.core.arrays import Floats
from meshflock.scenario.sections.px4 import Origin

_PX4_HOME = 47.397742, 8.545594, 489.4
EARTH_RADIUS_M = 6_371_000.0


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
        import pymap3d  # Most commands never leave metres, and start sooner without it.

        return np.stack(pymap3d.geodetic2enu(*places.T, *self), axis=-1)

    def places(self, positions: Floats) -> Floats:
        import pymap3d

        return np.stack(pymap3d.enu2geodetic(*positions.T, *self), axis=-1)

    def over_level_ground(self, positions: Floats) -> Floats:
        """The places of positions whose z is a height above the ground, which curves away below the frame's plane."""
        east, north, up = positions.T
        places = self.places(np.column_stack([east, north, -(east * east + north * north) / (2 * EARTH_RADIUS_M)]))
        return np.column_stack([places[:, :2], up + self.altitude_m])
