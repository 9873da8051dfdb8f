"""A relay planner."""

import numpy as np

from meshflock.core.arrays import Floats
from meshflock.core.motion import towards
from meshflock.relay.site import Site


def shuttle(site: Site, starts: Floats, rounds: int) -> Floats:
    """Each relay flies to one of the site's stops after another, and never waits."""
    track, visited = [starts], np.arange(len(starts))
    for _ in range(rounds - 1):
        stops = site.stops[visited % len(site.stops)]
        track.append(towards(track[-1], stops, np.full(len(starts), site.metres_a_round)))
        visited += np.isclose(track[-1], stops).all(axis=1)
    return np.array(track)
