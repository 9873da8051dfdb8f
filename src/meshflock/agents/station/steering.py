"""How the station leads one relay along its route, a round's flight at a time, each leg past the safety checker."""

import itertools
from collections import deque
from collections.abc import Sequence

import numpy as np

from meshflock.agents.learning.airspace import RelayAirspace, first_place, joined
from meshflock.agents.learning.frames import RelayStatus, Waypoint
from meshflock.agents.learning.site import RelaySite
from meshflock.agents.snapshot import RESOLUTION_M, Corridors, to_centimetres, to_metres
from meshflock.core.arrays import Floats
from meshflock.core.motion import lengths, towards

_LOOK_AHEAD, _RIGHTWARD = 5, 0.3


class Steering:
    """A waypoint goes out only once the relay has set out for the last, so it is always on one of two known legs."""

    def __init__(self, site: RelaySite, sent: Sequence[Waypoint]) -> None:
        """`sent` are the waypoints so far, from where it began."""
        self._site, self._sent = site, deque(sent, maxlen=3)
        self._received, self._set_out, self._due_at = -1, False, 0
        self.route: deque[Floats] = deque()

    @property
    def place(self) -> Floats:
        """Where it will stop if it is told no more."""
        return np.asarray(to_metres(self._sent[-1].centimetres)[0])

    @property
    def corridors(self) -> Corridors:
        places = to_metres(b"".join(waypoint.centimetres for waypoint in self._sent))
        return Corridors(places[:-1], places[1:]) if len(places) > 1 else Corridors(places, places)

    @property
    def unacknowledged(self) -> Waypoint | None:
        return self._sent[-1] if self._received < self._sent[-1].number else None

    @property
    def wants_waypoint(self) -> bool:
        return self._set_out and not self.unacknowledged

    def hear(self, phase: int, status: RelayStatus) -> None:
        while self._sent[0].number < min(status.flying - (not status.in_place), self._sent[-1].number):
            self._sent.popleft()
        self._received, self._set_out = status.received, status.flying == self._sent[-1].number
        self._due_at = self._site.next_departure(phase - self._site.briefing.ground.turn)

    def owing(self, phase: int) -> bool:
        return bool(self.unacknowledged) or (len(self._sent) > 1 and phase >= self._due_at)

    def next_waypoint(self, airspace: RelayAirspace, others: Corridors, coming: Corridors | None) -> Waypoint | None:
        """`others` are where other vehicles may be now, and `coming` where the swarm is waiting to fly."""
        here = self.place
        if coming and not airspace.is_clear(here, here, coming):
            place = first_place(
                airspace.around(here, here),
                lambda it: airspace.is_clear(it, it, coming) and airspace.may_fly(here, it, others),
            )
        elif self.route:
            place = self._follow_route(airspace, joined((others, coming)) if coming else others)
        else:
            return None
        last = self._sent[-1]
        self._sent.append(Waypoint(last.row, last.number + 1, to_centimetres(here if place is None else place)))
        return self._sent[-1]

    def _follow_route(self, airspace: RelayAirspace, others: Corridors) -> Floats | None:
        """A place of the route that something is in the way of gets one try, from as near as is safe."""
        here, reach_m = self.place, self._site.reach_m(self._sent[-1].row)
        goal = airspace.nearest_open(self.route[0])
        heading = airspace.heading(here, goal)
        arrives = lengths(heading - here) <= reach_m
        step = heading if arrives else towards(here, heading, max(reach_m - RESOLUTION_M, RESOLUTION_M))
        place = first_place([step], lambda it: airspace.may_fly(here, it, others))
        if place is None or (arrives and (heading == goal).all()):
            self.route.popleft()
        if place is not None:
            return place
        # Make for a free place a little further on, passing on the right, so that relays that meet head-on get by.
        ahead = [goal, *itertools.islice(self.route, _LOOK_AHEAD)]
        free = next((index for index, it in enumerate(ahead) if airspace.is_clear(it, it, others)), None)
        for _ in range((free or 1) - 1):
            self.route.popleft()
        aim = step if free is None else ahead[free] + np.cross(ahead[free] - here, (0, 0, _RIGHTWARD))
        places = airspace.around(here, aim)
        if free is None:
            places = places[lengths(places - step) < lengths(here - step)]
        return first_place(places, lambda it: airspace.may_fly(here, it, others))
