"""Reads the files that a scenario names, and gives what they hold in metres about the scenario's origin."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from meshflock.core.arrays import Floats
from meshflock.core.errors import InputError
from meshflock.scenario.airspace import ON_GROUND_M
from meshflock.scenario.contents import Contents, Place
from meshflock.scenario.formation import Formation
from meshflock.scenario.geodesy import Frame
from meshflock.scenario.keys import Keys, SettingError, blame
from meshflock.scenario.limits import MAX_CORNERS, MAX_WAYPOINTS, MAX_ZONES
from meshflock.scenario.placing import Placer
from meshflock.scenario.readers import read_file
from meshflock.scenario.scenario import Polygon, Zones
from meshflock.scenario.sections.px4 import Origin
from meshflock.scenario.settings import Route, Settings

FORMATION: Keys = "swarm", "formation"
DEVICES: Keys = "relay", "devices"
_ORIGIN: Keys = ("origin",)
_ROUTE: Keys = "swarm", "route", "waypoints"
_FENCE: Keys = "safety", "fence"
_NO_FLY: Keys = "safety", "no_fly"


class Sources:
    def __init__(self, settings: Settings, folder: Path) -> None:
        self._settings = settings
        self._files: dict[Keys, Contents] = {}
        read: dict[Path, Contents] = {}
        for keys, path in _paths(settings):
            with blame(*keys):
                self._files[keys] = read[path] = read.get(path) or read_file(folder / path)
        self._placer = Placer(list(read.values()), self._given_origin(), for_flight=True)

    def origin(self) -> Origin | None:
        if not (anchor := self._placer.anchor):
            return None
        try:
            origin = Origin(**self._placer.frame._asdict())
        except ValidationError:
            problem = "an origin must lie within 85 degrees of the equator, and from -400 to 8000 m above sea level"
            raise SettingError(_ORIGIN, f"{anchor.where}: {problem}. Give one that does.") from None
        if self._settings.px4.origin not in (None, origin):
            raise SettingError(("px4", "origin"), "this differs from the scenario's `origin`. Keep only that one.")
        return origin

    def points(self, keys: Keys) -> Formation:
        file, floor_m = self._files[keys], self._settings.safety.floor_m
        with blame(*keys):
            points = self._placer.points(file)
            if keys == FORMATION and file.marks and floor_m is None:
                cure = (
                    "Correct the height or the origin's altitude, or set `safety.floor_m` if the ground is lower there."
                )
                self._placer.require_above(list(file.marks.values()), points.positions[:, 2], -ON_GROUND_M, cure)
        return points

    def route(self, centre: Floats, lowest_m: float) -> Route | None:
        """With its waypoints listed. Where a file gives no height, the swarm keeps the one that it has."""
        route = self._settings.swarm.route
        if route is None or (_ROUTE not in self._files and route.height_m is None):
            return route
        with blame(*_ROUTE):
            file = self._files.get(_ROUTE)
            points = self._placer.route(file, route.height_m is not None) if file else np.array(route.waypoints)
            if route.height_m is not None:
                points[:, 2] = route.height_m
            elif file and self._settings.safety.floor_m is None:
                cure = (
                    "That puts the lowest UAV on or under the ground. Correct the height, fly the route level with "
                    "`route.height_m`, or set `safety.floor_m` if the ground is lower there."
                )
                self._placer.require_above(file.routes[0], points[:, 2], centre[2] - lowest_m + ON_GROUND_M, cure)
            if len(points) > MAX_WAYPOINTS:
                raise InputError(f"the route has {len(points):,} waypoints. Simplify it to {MAX_WAYPOINTS:,}.")
        waypoints = [tuple(centre.tolist())]
        for x, y, z in points.tolist():
            waypoints.append((x, y, waypoints[-1][2] if np.isnan(z) else z))
        return route.model_copy(update={"waypoints": tuple(waypoints[1:])})

    def zones(self, formation: Formation) -> Zones:
        """A fence's file brings its no-fly zones too."""
        safety, near = self._settings.safety, formation.positions[0, :2]
        fence, no_fly = safety.fence, list[Polygon]()
        for index, zone in enumerate(safety.no_fly):
            no_fly += self._zones((*_NO_FLY, index), near).no_fly if isinstance(zone, Path) else [zone]
        if isinstance(fence, Path):
            fence, more = self._zones(_FENCE, near)
            no_fly += [zone for zone in more if zone not in no_fly]
        if len(no_fly) > MAX_ZONES or max(map(len, [fence or (), *no_fly])) > MAX_CORNERS:
            raise SettingError(("safety",), f"at most {MAX_ZONES} zones of {MAX_CORNERS:,} corners fit. Simplify them.")
        return Zones(fence, tuple(no_fly))

    def warnings(self) -> tuple[str, ...]:
        """Once all has been placed: whatever the files hold that is not flown, or not as written."""
        placer = self._placer
        if FORMATION not in self._files:
            placer.note_origin_of_metres("The formation")
        found = [*self._settings.warnings, *placer.warnings]
        for file in self._files.values():
            uses = [keys[:2] for keys, each in self._files.items() if each is file]
            found += file.left_out
            if file.routes and _ROUTE[:2] not in uses:
                found.append(f"{file.source}: its route is not flown. To fly it, name the file as `swarm.route`.")
            if _FENCE not in uses and any(area.keep_inside or _NO_FLY not in uses for area in file.areas):
                found.append(f"{file.source}: its fences are not kept to. To keep them, name it as `safety.fence`.")
            if file.has_points and FORMATION not in uses and DEVICES not in uses:
                found.append(f"{file.source}: its points are not used. To use them, name it as `swarm.formation`.")
        if placer.anchor and not placer.knows_ground:
            found.append(
                "No file says how high the ground is, so the origin is put at sea level. "
                "Give an `origin` with the ground's altitude before you fly real vehicles."
            )
        return tuple(dict.fromkeys(found))

    def _given_origin(self) -> Place | None:
        if file := self._files.get(_ORIGIN):
            if not (file.home or file.marks or file.routes or file.areas):
                raise SettingError(_ORIGIN, f"{file.source} has no latitude and longitude. Name a file that has.")
            return file.home or Placer([file]).anchor
        given = self._settings.origin if isinstance(self._settings.origin, Origin) else self._settings.px4.origin
        return Place("`origin`", *Frame.at(given), "sea") if given else None

    def _zones(self, keys: Keys, near: Floats) -> Zones:
        from meshflock.scenario.areas import zones_in  # Most scenarios have none, and start sooner without Shapely.

        file = self._files[keys]
        with blame(*keys):
            zones = zones_in(file, self._placer, keys == _FENCE, near)
        if keys == _FENCE and not zones.fence:
            cure = "name the file as `safety.no_fly`" if zones.no_fly else "remove this key"
            raise SettingError(keys, f"{file.source} has no fence. Draw one, or {cure}.")
        if keys != _FENCE and not zones.no_fly:
            raise SettingError(keys, f"{file.source} has no no-fly zone. Draw one, or leave the file out.")
        return zones


def _paths(settings: Settings) -> Iterator[tuple[Keys, Path]]:
    """In the order in which files may supply the origin."""
    swarm, safety = settings.swarm, settings.safety
    written: dict[Keys, object] = {
        _ORIGIN: settings.origin,
        FORMATION: swarm.formation,
        _ROUTE: swarm.route and swarm.route.waypoints,
        _FENCE: safety.fence,
        **{(*_NO_FLY, index): zone for index, zone in enumerate(safety.no_fly)},
        DEVICES: settings.relay and settings.relay.devices,
    }
    return ((keys, path) for keys, path in written.items() if isinstance(path, Path))
