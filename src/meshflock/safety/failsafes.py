"""What can be wrong with a deployed vehicle, and what it then does by itself."""

import math
from enum import IntFlag, auto
from typing import NamedTuple

import shapely

from meshflock.safety.checker import Rules
from meshflock.safety.geometry import Vector
from meshflock.scenario.sections.failsafes import Action, Failsafes


class Problem(IntFlag):
    LOST_STATION = auto()
    LOST_NEIGHBOURS = auto()
    LOW_BATTERY = auto()
    STALE_POSITION = auto()
    FENCE_BREACH = auto()
    DESTROYED = auto()
    BAD_SETPOINT = auto()
    GIVING_WAY = auto()
    RESTARTED = auto()
    CLOCK = auto()


NO_PROBLEM = Problem(0)

_WORDS = {
    Problem.LOST_STATION: "does not hear the station",
    Problem.LOST_NEIGHBOURS: "hears no neighbour",
    Problem.LOW_BATTERY: "has too little battery",
    Problem.STALE_POSITION: "has no position fix",
    Problem.FENCE_BREACH: "is outside the fence, in a no-fly zone or above the ceiling",
    Problem.DESTROYED: "was destroyed, and is silent on the mesh",
    Problem.BAD_SETPOINT: "refuses a setpoint that would take it out of the airspace",
    Problem.GIVING_WAY: "is giving way to a neighbour",
    Problem.RESTARTED: "restarted in the air, and holds until the operator's next command",
    Problem.CLOCK: "has a clock that differs from the station's",
}


def in_words(problems: Problem) -> list[str]:
    """Clauses that follow a vehicle's name."""
    return [words for problem, words in _WORDS.items() if problem in problems] if problems else []


class Readings(NamedTuple):
    armed: bool
    station_silence_s: float
    mesh_silence_s: float
    battery_percent: float | None
    fix_age_s: float
    inside: bool


def diagnose(settings: Failsafes, readings: Readings) -> Problem:
    """On the ground these are the preflight checks, which ask for more battery."""
    armed, battery = readings.armed, readings.battery_percent
    least_percent = settings.low_battery_percent if armed else settings.start_battery_percent
    found = NO_PROBLEM
    if armed and readings.station_silence_s > settings.lost_station_s:
        found |= Problem.LOST_STATION
    if armed and readings.mesh_silence_s > settings.lost_neighbours_s:
        found |= Problem.LOST_NEIGHBOURS
    if battery is not None and battery < least_percent:
        found |= Problem.LOW_BATTERY
    if readings.fix_age_s > settings.stale_position_s:
        found |= Problem.STALE_POSITION
    elif not readings.inside:
        found |= Problem.FENCE_BREACH
    return found


def response(settings: Failsafes, problems: Problem) -> Action:
    """The gravest action that any of the problems calls for."""
    if not problems:
        return "continue"
    actions: dict[Problem, Action] = {
        Problem.LOST_STATION: settings.lost_station,
        Problem.LOST_NEIGHBOURS: settings.lost_neighbours,
        Problem.LOW_BATTERY: settings.low_battery,
        Problem.STALE_POSITION: settings.stale_position,
        Problem.FENCE_BREACH: settings.fence_breach,
        Problem.DESTROYED: settings.destroyed,
        Problem.BAD_SETPOINT: "hold",
    }
    called_for = {action for problem, action in actions.items() if problem in problems}
    return "land" if "land" in called_for else "hold" if "hold" in called_for else "continue"


class Airspace:
    """Where a vehicle may be, with some slack. The floor is left out, since every flight begins and ends below it."""

    def __init__(self, rules: Rules, slack_m: float) -> None:
        self._ceiling_m = rules.ceiling_m + slack_m
        self._fence = shapely.Polygon(rules.fence).buffer(slack_m) if rules.fence else None
        zones = [shapely.Polygon(zone).buffer(-slack_m) for zone in rules.no_fly]
        self._no_fly = shapely.union_all(zones) if zones else None
        shapely.prepare([self._fence, self._no_fly])

    def contains(self, place: Vector) -> bool:
        x, y, z = place
        return (
            z <= self._ceiling_m
            and (self._fence is None or bool(shapely.intersects_xy(self._fence, x, y)))
            and (self._no_fly is None or not shapely.intersects_xy(self._no_fly, x, y))
        )

    def allows(self, start: Vector, end: Vector) -> bool:
        """Whether a straight leg ends inside and, if it starts inside, never leaves."""
        if not (math.isfinite(sum(end)) and self.contains(end)):
            return False
        if start[:2] == end[:2] or not self.contains(start):
            return True
        leg = shapely.LineString([start[:2], end[:2]])
        return (self._fence is None or self._fence.covers(leg)) and not (self._no_fly and self._no_fly.intersects(leg))
