"""The station's side of the relay: plans its waypoints, and keeps it and the swarm out of each other's way."""

from functools import partial

import numpy as np

from meshflock.agents.agent import Job, Outputs
from meshflock.agents.messages import Status, Waypoint
from meshflock.agents.relay_site import RelaySite, first_place
from meshflock.agents.snapshot import Corridors, to_centimetres
from meshflock.core import plugins
from meshflock.core.arrays import Floats
from meshflock.core.motion import lengths, towards
from meshflock.relay.planners import Planner

JOB_KEY = "waypoints"


class Pilot:
    """A new waypoint goes out only once the relay has reported from the last, so it is always on one known leg."""

    def __init__(self, site: RelaySite) -> None:
        self._site = site
        self._planner: Planner = plugins.load("relay_planners", site.settings.planner)(site.links, site.height_m)
        self._from = self._to = site.start
        self._number = self._sent_at = self._arrival = self._leave_at = 0
        self._acknowledged = self._arrived = True
        self._planning = False
        self._rounds_reckoned = 0
        self._flown: list[Floats] = []
        """Where the relay should have been in each round that the planner has not been told of."""

    def hear(self, status: Status) -> None:
        if status.acknowledged == self._number:
            self._acknowledged, self._arrived = True, status.in_place

    def decide(self, phase: int, out: Outputs) -> None:
        if self._arrived and not self._planning and self._leave_at <= phase < self._site.last_phase:
            self._reckon(phase)
            flown, self._flown, self._planning = np.reshape(self._flown, (-1, 3)), [], True
            out.jobs.append(Job(JOB_KEY, partial(self._planner.waypoints, flown)))

    def planned(self, phase: int, waypoints: Floats, swarm: Corridors | None) -> None:
        """`swarm` is None while an order is in the making, and then the relay waits."""
        self._planning, self._leave_at = False, phase + self._site.round_phases
        if swarm and self._arrived:
            self._go(phase, first_place(waypoints, lambda place: self._site.may_fly(self._to, place, swarm)))

    def make_way(self, phase: int, now: Corridors, then: Corridors) -> bool:
        """Whether the swarm may fly `then`. If not, the relay is sent aside."""
        site = self._site
        if site.is_clear(self._to if self._arrived else self._from, self._to, then):
            return True

        def is_aside(place: Floats) -> bool:
            return site.is_clear(place, place, then) and site.may_fly(self._to, place, now)

        if self._arrived:
            self._go(phase, first_place(site.around(self._to), is_aside))
        return False

    def owing(self, phase: int) -> bool:
        return not self._acknowledged or (not self._arrived and phase >= self._arrival)

    def waypoint_to_send(self) -> Waypoint | None:
        return None if self._acknowledged else Waypoint(self._number, to_centimetres(self._to))

    def _go(self, phase: int, place: Floats | None) -> None:
        if place is None:
            return
        site = self._site
        self._reckon(phase)
        self._from, self._to, self._number, self._sent_at = self._to, place, self._number + 1, phase
        self._acknowledged = self._arrived = False
        self._arrival = phase + site.briefing.phases(float(lengths(place - self._from)) / site.settings.speed_m_s)
        # As in the paper's rounds, the one in which the relay arrives is the first of its dwell.
        self._leave_at = self._arrival + (self._planner.dwell - 1) * site.round_phases

    def _reckon(self, phase: int) -> None:
        site = self._site
        while (begins := self._rounds_reckoned * site.round_phases) <= phase:
            flown_m = max(begins - self._sent_at, 0) * site.briefing.radio.phase_s * site.settings.speed_m_s
            self._flown.append(towards(self._from, self._to, flown_m))
            self._rounds_reckoned += 1
