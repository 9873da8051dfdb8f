"""Turns each vehicle's track into a QGroundControl `.plan`."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import shapely

from meshflock.core.arrays import Floats
from meshflock.core.motion import lengths
from meshflock.results.exports.flights import Flights
from meshflock.scenario.airspace import ON_GROUND_M
from meshflock.scenario.formats.mission_items import ABOVE_HOME, CHANGE_SPEED, NO_POSITION, TAKEOFF, WAYPOINT

TOLERANCE_M = 0.1
_PX4, _QUADROTOR = 12, 2
_GROUND_SPEED, _THROTTLE_UNCHANGED = 1, -1
_SHORTEST_WAIT_S = 1.0
_LEAST_SPEED_M_S, _USUAL_SPEED_M_S = 0.1, 5.0
_SAME_SPEED_SHARE = 0.05
# Windows, where QGroundControl often runs, allows none of these in a name.
_ESCAPES = {ord(character): f"%{ord(character):02X}" for character in '%/\\:*?"<>|'}


class _Stop(NamedTuple):
    position: Floats
    speed_m_s: float
    """On the way there."""
    wait_s: float


def plan_name(vehicle: str) -> str:
    """A single path component, different for every id, that is neither hidden nor taken for an option."""
    name = vehicle.translate(_ESCAPES)
    return f"%{ord(name[0]):02X}{name[1:]}.plan" if name[0] in ".-" else f"{name}.plan"


def plans(flights: Flights, tolerance_m: float = TOLERANCE_M) -> Iterator[tuple[str, bytes]]:
    """Each surviving vehicle's id and plan. Every plan's home is the origin, and heights are above it."""
    frame, fence = flights.frame, _fence(flights)
    for name, track in flights.tracks.items():
        if name not in flights.destroyed:
            stops = _stops(track, tolerance_m)
            speed_m_s = next((stop.speed_m_s for stop in stops if stop.speed_m_s), _USUAL_SPEED_M_S)
            items = _items(stops, frame.over_level_ground(np.array([stop.position for stop in stops])))
            mission = {
                "version": 2,
                "firmwareType": _PX4,
                "vehicleType": _QUADROTOR,
                "globalPlanAltitudeMode": 1,
                "cruiseSpeed": speed_m_s,
                "hoverSpeed": speed_m_s,
                "plannedHomePosition": list(frame),
                "items": [item | {"doJumpId": number} for number, item in enumerate(items, 1)],
            }
            plan = {"fileType": "Plan", "version": 1, "groundStation": "meshflock", "mission": mission}
            plan |= {"geoFence": fence, "rallyPoints": {"version": 2, "points": []}}
            yield name, json.dumps(plan, indent=2).encode()


def _stops(track: Floats, tolerance_m: float) -> list[_Stop]:
    """The corners of the track. The first is in the air, unless the vehicle never leaves the ground."""
    times_s, positions = track[:, 0], track[:, 1:]
    corners, stops, left = _corners(positions, tolerance_m), list[_Stop](), 0
    for corner, following in zip(corners, [*corners[1:], len(track)], strict=True):
        away = left + np.flatnonzero(lengths(positions[left:following] - positions[corner]) > tolerance_m)
        arrived, leaves = away[away < corner].max(initial=left - 1) + 1, away[away > corner].min(initial=following) - 1
        # One sample that cuts a corner seems slow, so such a leg keeps the speed of the one before.
        flown_s = times_s[arrived] - times_s[left] if arrived > left + 1 or len(stops) == 1 else 0.0
        speed_m_s = float(lengths(positions[arrived] - positions[left]) / flown_s) if flown_s > 0 else 0.0
        wait_s = float(times_s[leaves] - times_s[arrived]) if following < len(track) else 0.0
        speed_m_s = speed_m_s and max(round(speed_m_s, 2), _LEAST_SPEED_M_S)
        stops.append(_Stop(positions[corner], speed_m_s, round(wait_s, 1) if wait_s >= _SHORTEST_WAIT_S else 0.0))
        left = leaves
    first = next((k for k, stop in enumerate(stops) if stop.position[2] > ON_GROUND_M), 0)
    return stops[first:]


def _corners(positions: Floats, tolerance_m: float) -> list[int]:
    """Douglas and Peucker's, in three dimensions: Shapely's ignores heights."""
    kept, spans = {0, len(positions) - 1}, [(0, len(positions) - 1)]
    while spans:
        first, last = spans.pop()
        leg, offsets = positions[last] - positions[first], positions[first : last + 1] - positions[first]
        off_m = lengths(offsets - np.outer(np.clip(offsets @ leg / max(leg @ leg, 1e-18), 0, 1), leg))
        if off_m.max() > tolerance_m:
            kept.add(furthest := first + int(off_m.argmax()))
            spans += [(first, furthest), (furthest, last)]
    return sorted(kept)


def _items(stops: list[_Stop], places: Floats) -> list[dict[str, Any]]:
    """With no `Altitude` keys: versions of QGroundControl want different types there, and all accept their absence."""
    items, speed_m_s = [], 0.0
    for number, (stop, (latitude, longitude, _)) in enumerate(zip(stops, places.tolist(), strict=True)):
        place = round(latitude, 9), round(longitude, 9), round(float(stop.position[2]), 3)
        if number == 0:
            items.append(_item(TAKEOFF, ABOVE_HOME, 0, 0, 0, None, *place))
        elif np.array_equal(stop.position, stops[number - 1].position):
            continue
        elif stop.speed_m_s and abs(stop.speed_m_s - speed_m_s) > _SAME_SPEED_SHARE * speed_m_s:
            speed_m_s = stop.speed_m_s
            items.append(_item(CHANGE_SPEED, NO_POSITION, _GROUND_SPEED, speed_m_s, _THROTTLE_UNCHANGED, 0, 0, 0, 0))
        items.append(_item(WAYPOINT, ABOVE_HOME, stop.wait_s, 0, 0, None, *place))
    return items


def _item(command: int, frame: int, *parameters: float | None) -> dict[str, Any]:
    return {"type": "SimpleItem", "command": command, "frame": frame, "params": parameters, "autoContinue": True}


def _fence(flights: Flights) -> dict[str, Any]:
    polygons = []
    for index, corners in enumerate([flights.zones.fence, *flights.zones.no_fly]):
        if corners:
            clockwise = np.array(corners)[:: -1 if shapely.LinearRing(corners).is_ccw else 1]
            places = flights.frame.over_level_ground(np.insert(clockwise, 2, 0.0, axis=1))
            polygons.append({"version": 1, "inclusion": index == 0, "polygon": places[:, :2].round(9).tolist()})
    return {"version": 2, "circles": [], "polygons": polygons}
