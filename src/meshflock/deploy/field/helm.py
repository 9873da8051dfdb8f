"""Flies an airframe to a goal, or down, without coming near a neighbour."""

import math
from dataclasses import replace

import numpy as np

from meshflock.agents.briefing import Briefing
from meshflock.core.guidance import smoothing_s
from meshflock.deploy.field.airframe import Airframe, State
from meshflock.deploy.field.neighbours import Neighbours
from meshflock.safety.avoidance import Sighting, is_blocked, is_crowded, way_out
from meshflock.safety.failsafes import Airspace
from meshflock.safety.geometry import STILL, Vector, along, vector
from meshflock.safety.landing import blocked, stepped_aside
from meshflock.scenario.scenario import Scenario
from meshflock.sim.plant import Craft

# Shares of the separation. Transits are planned with less room for errors than missions are, and so are allowed more.
_IN_MISSION, _IN_TRANSIT = 0.9, 0.5
_COLUMN = 0.99
_NOTICE_S = 2.0
_LOWEST_M = 2.0
_AROUND_A_COLUMN = 12


class Helm:
    """Positions are relative to the route."""

    def __init__(self, scenario: Scenario, row: int, airframe: Airframe) -> None:
        self._airframe, self.neighbours = airframe, Neighbours(scenario, row)
        self._separation_m, speed_m_s = scenario.separation_m, float(Craft.of(scenario).speeds_m_s[row])
        rules = Briefing.of(scenario).rules
        self._airspace = Airspace(rules, 0.0)
        # The others are where they were heard, so a column allows only for our own error.
        column_m = _COLUMN * self._separation_m + scenario.settings.swarm.error_m
        # A step aside is level, but for its rounding, and may be taken at any height.
        self._rules = replace(rules, separation_m=column_m, floor_m=-math.inf, ceiling_m=math.inf)
        self._ahead_m = speed_m_s * (_NOTICE_S + float(smoothing_s(speed_m_s)) / 2)
        self._goal: Vector | None = None
        self._leg_began, self._holding = 0.0, False
        self._refuge: Vector | None = None
        """Where it goes, or stays, while it gives way."""
        self._warm_up()

    @property
    def giving_way(self) -> bool:
        return self._refuge is not None

    def forget(self) -> None:
        """The airframe has been given to somebody else, or has landed."""
        self._goal, self._refuge, self._holding = None, None, False

    def hold(self, now: float, here: Vector) -> None:
        if not self._holding or self._goal is None:
            self._goal, self._leg_began, self._holding = self._airframe.halt(now), now, True
        self._steer(now, here, self._goal, _IN_TRANSIT)

    def fly(self, now: float, here: Vector, goal: Vector, in_transit: bool) -> None:
        if goal != self._goal:
            self._goal, self._leg_began = goal, now
        self._holding = False
        self._steer(now, here, goal, _IN_TRANSIT if in_transit else _IN_MISSION)

    def land(self, now: float, here: Vector, ground_m: float) -> None:
        """Down a column that the station has found clear."""
        if self._goal is not None:
            self._goal, self._leg_began, self._holding = None, now, False
        sightings = self.neighbours.near(now, here, self._ahead_m + self._separation_m, self._leg_began)
        if not is_blocked(here, (*here[:2], ground_m), self._ahead_m, sightings, _IN_TRANSIT * self._separation_m):
            self._refuge = None
            self._airframe.land(now)
        elif self._refuge is None:
            self._refuge = self._airframe.halt(now)

    def land_alone(self, now: float, here: Vector, state: State, ground_m: float, travelling: bool) -> None:
        """Down a column of its own finding. A `travelling` formation carries it until it is beneath them all."""
        if not (state.at_rest or state.descending or self.giving_way or self._is_sinking(here)) and self._goal:
            self._steer(now, here, self._goal, _IN_MISSION)
            return
        everyone = self.neighbours.everyone(now)
        places = np.array([here, *self._paths_near(here, everyone)])
        if not blocked(places, self._rules.separation_m)[0]:
            beneath_m = min((each.place[2] for each in everyone), default=math.inf) - self._separation_m
            if travelling and here[2] > (z := max(beneath_m, ground_m + _LOWEST_M)) + _LOWEST_M / 2:
                x, y, _ = self._goal if self._goal and self._is_sinking(here) else here
                self.fly(now, here, (x, y, z), in_transit=False)
            else:
                self.land(now, here, ground_m)
        elif state.at_rest:
            aside = stepped_aside(self._rules, places, np.arange(len(places)) == 0)[0]
            self.fly(now, here, vector(aside), in_transit=False)
        else:
            self.hold(now, here)

    def _is_sinking(self, here: Vector) -> bool:
        goal = self._goal
        return not self._holding and goal is not None and here[2] - goal[2] > math.dist(here[:2], goal[:2])

    def _paths_near(self, here: Vector, sightings: list[Sighting]) -> list[Vector]:
        """Points where the others are, and soon will be."""
        points, around_m = [], _AROUND_A_COLUMN * self._rules.separation_m
        for each in sightings:
            course = each.course
            steps = math.ceil(2 * math.hypot(*course) / (self._separation_m or math.inf))
            points += [along(each.place, course, step / max(steps, 1)) for step in range(steps + 1)]
        return [point for point in points if math.dist(point[:2], here[:2]) <= around_m]

    def _steer(self, now: float, here: Vector, goal: Vector, share: float) -> None:
        airframe, separation_m = self._airframe, self._separation_m
        sightings = self.neighbours.near(now, here, self._ahead_m + 2 * separation_m, self._leg_began)
        # Once a plan has been seen to fail, the whole separation is won back.
        limit_m = (_IN_MISSION if self.giving_way else share) * separation_m
        if sightings and is_crowded(here, sightings, limit_m):
            way = way_out(here, sightings, separation_m, lambda step: self._airspace.allows(here, step))
            if self._refuge is None or (way and math.dist(here, self._refuge) < separation_m / 2):
                self._refuge = way or airframe.halt(now)
            airframe.fly_to(now, self._refuge)
        elif sightings and is_blocked(here, goal, self._ahead_m, sightings, share * separation_m):
            self._refuge = self._refuge or airframe.halt(now)
        else:
            self._refuge = None
            airframe.fly_to(now, goal)

    def _warm_up(self) -> None:
        """Compiled code is loaded now, and not when it is first needed in the air."""
        above = 0.0, 0.0, 1.0
        is_blocked(above, STILL, 1.0, [Sighting(STILL, STILL)], 1.0)
        stepped_aside(self._rules, np.array([above, STILL]), np.array([True, False]))
