"""The station's side of the relays: plans their routes, keeps them and the swarm apart, and replaces lost ones."""

import itertools
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from meshflock.agents.agent import Event, Job, Outputs
from meshflock.agents.briefing import Briefing
from meshflock.agents.learning.airspace import joined
from meshflock.agents.learning.frames import RelayStatus, Waypoint
from meshflock.agents.learning.relay import recorded_waypoints, waypoint_record
from meshflock.agents.learning.site import RelaySite
from meshflock.agents.orders.legs import needs_flight
from meshflock.agents.snapshot import Corridors, Snapshot, to_bits, to_centimetres
from meshflock.agents.station.steering import Steering
from meshflock.core.arrays import Bools, Floats
from meshflock.core.motion import lengths
from meshflock.relay.trial import fly
from meshflock.scenario.relay_defaults import MOST_RELAYS

ASKING_S = 10.0
"""How long one UAV is asked to become a relay, before the next is."""
_CANDIDATES = 4


class Crew(NamedTuple):
    """The key of the job that plans these relays' routes."""

    rows: tuple[int, ...]
    phase: int


def can_be_spared(briefing: Briefing, snapshot: Snapshot, near: Floats) -> list[int]:
    """The nearest few UAVs without any one of which the mesh holds together as it should, with nobody moving."""

    def holds_without(row: int) -> bool:
        lost = snapshot.lost | (np.arange(briefing.uavs) == row)
        return not (lost.all() or needs_flight(briefing, replace(snapshot, lost_bits=to_bits(lost))))

    if needs_flight(briefing, snapshot):
        return []
    rows = np.flatnonzero(~snapshot.lost & ~briefing.pinned)
    nearest = rows[lengths(snapshot.positions[rows] - near).argsort(kind="stable")].tolist()
    return list(itertools.islice(filter(holds_without, nearest), _CANDIDATES))


class Pilot:
    def __init__(self, site: RelaySite, stored: Sequence[bytes]) -> None:
        self._site, self._airspace = site, site.airspace
        sent = {row: [first] for row, first in site.first_waypoints.items()}
        for waypoint in recorded_waypoints(stored):
            sent.setdefault(waypoint.row, []).append(waypoint)
        self._relays = {row: Steering(site, waypoints) for row, waypoints in sent.items()}
        self._crew = Crew((), -1)
        self._coming: Corridors | None = None
        self._candidates: list[int] = []
        self._searched: Snapshot | None = None
        self._asked: dict[int, Waypoint] = {}
        """The last request to each UAV."""
        self._asking: Waypoint | None = None

    @property
    def spares(self) -> list[int]:
        return [row for row in self._relays if row not in self._site.relays]

    @property
    def places(self) -> dict[int, Floats]:
        """By row, where each relay will stop."""
        return {row: steering.place for row, steering in self._relays.items()}

    def at_rest(self, lost: Bools) -> bool:
        return all(lost[row] or np.array_equal(*steering.corridors) for row, steering in self._relays.items())

    def hear(self, phase: int, row: int, status: RelayStatus, snapshot: Snapshot, out: Outputs) -> None:
        if row not in self._relays:
            # After a restart the request is forgotten, but no order has moved a UAV that took it up.
            first = self._asked.get(row) or Waypoint(row, 1, to_centimetres(snapshot.positions[row]))
            self._relays[row], self._asking = Steering(self._site, [first]), None
            out.records.append(waypoint_record(self._site.briefing.station, first))
        self._relays[row].hear(phase, status)

    def planned(self, crew: Crew, track: Floats) -> None:
        if crew == self._crew:
            for row, route in zip(crew.rows, track.swapaxes(0, 1), strict=True):
                self._relays[row].route = deque(route[1:])

    def make_way(self, coming: Corridors) -> bool:
        """Whether the swarm may fly these legs. If not, the relays in its way are sent aside."""
        self._coming = coming = self._without_spares(coming)
        legs = (leg for row in self._crew.rows for leg in zip(*self._relays[row].corridors, strict=True))
        return all(self._site.airspace.is_clear(start, end, coming) for start, end in legs)

    def decide(
        self, phase: int, lost: Bools, swarm: Corridors, deliberating: bool, holding: bool, out: Outputs
    ) -> None:
        """A relay that is believed lost stays an obstacle on its last legs."""
        site, rows = self._site, tuple(row for row in self._relays if not lost[row])
        swarm = self._without_spares(swarm)
        wrecks = [steering.corridors for row, steering in self._relays.items() if lost[row]]
        if rows != self._crew.rows or any(self._relays[row].wants_waypoint for row in rows):
            self._airspace = self._airspace.beside(joined((swarm, *wrecks)))
        if rows != self._crew.rows:
            self._crew = Crew(rows, phase)
            self._plan(out)
        if not deliberating:
            self._coming = None
        for row in rows:
            steering = self._relays[row]
            if phase >= site.last_phase:
                steering.route.clear()
            if steering.wants_waypoint and (self._coming or not holding):
                relays = (other.corridors for other in self._relays.values() if other is not steering)
                if waypoint := steering.next_waypoint(self._airspace, joined((swarm, *relays)), self._coming):
                    out.records.append(waypoint_record(site.briefing.station, waypoint))

    def seek_spare(self, phase: int, settled: Snapshot | None, out: Outputs) -> None:
        """`settled` is the swarm's snapshot, if it is at rest and as the station wants it."""
        site, self._asking = self._site, None
        wanted = site.settings.send_spare and len(self._crew.rows) < len(site.relays) and phase < site.last_phase
        if not (wanted and settled):
            return
        if settled != self._searched:
            # Places in the snapshot are relative to the route, and a relay's are not.
            near, travels = site.ground.stops.mean(axis=0), site.airspace.swarm_travels
            self._searched, self._candidates = settled, [] if travels else can_be_spared(site.briefing, settled, near)
            if not self._candidates:
                out.events.append(Event("no_spare", site.briefing.station, {"travels": travels}))
        if self._candidates:
            turn = (phase - self._crew.phase) // site.briefing.phases(ASKING_S)
            row = self._candidates[turn % len(self._candidates)]
            self._asking = self._asked[row] = Waypoint(row, 1, to_centimetres(settled.positions[row]))

    def owing(self, phase: int) -> list[int]:
        rows = [row for row in self._crew.rows if self._relays[row].owing(phase)]
        return [*rows, self._asking.row] if self._asking else rows

    def waypoints_to_send(self) -> list[Waypoint]:
        waypoints = *(self._relays[row].unacknowledged for row in self._crew.rows), self._asking
        return [waypoint for waypoint in waypoints if waypoint][:MOST_RELAYS]

    def _plan(self, out: Outputs) -> None:
        site, (rows, phase) = self._site, self._crew
        if not phase:
            self.planned(self._crew, site.first_plan)
        elif rows and phase < site.last_phase:
            starts = site.ground.above(np.array([self._relays[row].place for row in rows]))
            rounds = site.settings.rounds - phase // site.round_phases
            ground = replace(site.ground, obstacles=self._airspace.obstacles)
            out.jobs.append(Job(self._crew, partial(fly, ground, site.settings.planner, starts, rounds)))

    def _without_spares(self, swarm: Corridors) -> Corridors:
        """The snapshot keeps a spare where it was, as it does the lost."""
        return Corridors(*(np.delete(ends, self.spares, axis=0) for ends in swarm)) if self.spares else swarm
