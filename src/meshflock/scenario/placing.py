"""Finds the one origin that a mission's files share, and turns their degrees and heights into metres about it."""

import math
from collections.abc import Sequence

import numpy as np

from meshflock.core.arrays import Floats
from meshflock.core.errors import InputError
from meshflock.core.motion import lengths
from meshflock.scenario.airspace import ON_GROUND_M, USUAL_CEILING_M
from meshflock.scenario.contents import Contents, Place
from meshflock.scenario.formation import Formation
from meshflock.scenario.geodesy import Frame
from meshflock.scenario.limits import MAX_COORDINATE_M

# Surveys of one piece of ground differ by this much.
_SAME_GROUND_M = 5.0
_GIVE_ORIGIN = "Give an `origin` with the ground's altitude"
_SAY_DATUM = "Head the column 'height (AGL)' or 'altitude (AMSL)'; in GeoJSON, set the property `altitudeMode`"


class Placer:
    """The origin is the one given, or else the first home in the files, or else their first place.

    For a flight, what is doubtful is refused. Otherwise it is placed as written, with a warning.
    """

    def __init__(self, files: Sequence[Contents], origin: Place | None = None, for_flight: bool = False) -> None:
        self.warnings: list[str] = []
        self._for_flight = for_flight
        homes = [home for home in (origin, *(file.home for file in files)) if home]
        self.anchor = next(iter(homes or [place for file in files if (place := _first_place(file))]), None)
        self._is_stated = bool(homes)
        self._ground_m = next((home.height_m for home in homes if not math.isnan(home.height_m)), None)

    @property
    def frame(self) -> Frame:
        assert self.anchor
        return Frame(self.anchor.latitude_deg, self.anchor.longitude_deg, self._ground_m or 0.0)

    @property
    def knows_ground(self) -> bool:
        return self._ground_m is not None

    def doubt(self, where: str, problem: str) -> None:
        if self._for_flight:
            raise InputError(f"{where}: {problem}")
        self.warnings.append(f"{where}: {problem}")

    def points(self, file: Contents) -> Formation:
        if file.formation:
            self.note_origin_of_metres(file.source, file.home)
            return file.formation
        if not file.marks:
            raise InputError(
                f"{file.source} is {file.kind} with no vehicles or devices. Name it in a scenario as the route or "
                "the fence, and give the positions in a table of id,x,y,z."
            )
        positions = self._positions(list(file.marks.values()), file)
        if (unsaid := np.isnan(positions[:, 2])).any():
            where = list(file.marks.values())[unsaid.argmax()].where
            self.warnings.append(f"{where}: points with no height, such as this one, are put on the ground.")
            positions[unsaid, 2] = 0.0
        return Formation(tuple(file.marks), positions, file.source)

    def note_origin_of_metres(self, source: str, home: Place | None = None) -> None:
        """Positions in metres are about the shared origin, which may not be the one that their author meant."""
        if home and home[1:3] != self.frame[:2]:
            self.warnings.append(
                f"{home.where}: this is not used. The positions are taken about the scenario's origin."
            )
        elif self.anchor and not self._is_stated:
            self.warnings.append(
                f"{source} is in metres and no file has a home, so (0, 0) is put at {self.anchor.where}. "
                "Give an `origin` to put it elsewhere."
            )

    def route(self, file: Contents, level: bool = False) -> Floats:
        """A height is NaN where the file gives none that can be used, and throughout for a `level` route."""
        if not file.routes:
            problem = f"{file.source} has no route. Give a mission with waypoints, or a GeoJSON line."
            raise InputError(" ".join([problem, *file.not_flown]))
        if len(file.routes) > 1:
            self.doubt(file.routes[1][0].where, "a second line starts here. Keep only the one that is the route.")
        self.warnings += file.not_flown
        return self._positions([Place(*place[:3]) for place in file.routes[0]] if level else file.routes[0], file)

    def level(self, places: Sequence[Place]) -> Floats:
        """East and north of the ground beneath each, to a tenth of a millimetre."""
        frame = self.frame
        positions = frame.positions(np.array([(*place[1:3], frame.altitude_m) for place in places]).reshape(-1, 3))
        if (distances_m := lengths(positions)).max(initial=0.0) > MAX_COORDINATE_M:
            assert self.anchor
            raise InputError(
                f"{places[int(distances_m.argmax())].where}: this is {distances_m.max() / 1000:,.0f} km from the "
                f"origin ({self.anchor.where}). Check the signs, and which number is the latitude. "
                "If the files are of different places, set the scenario's `origin`."
            )
        return np.asarray(positions[:, :2].round(4) + 0.0)

    def _positions(self, places: Sequence[Place], file: Contents) -> Floats:
        by_datum: dict[str, list[Place]] = {"ground": [], "sea": [], "terrain": [], "unsaid": []}
        for place in places:
            if abs(place.height_m) > MAX_COORDINATE_M:
                raise InputError(f"{place.where}: the height is beyond {MAX_COORDINATE_M:,.0f} m. Correct it.")
            if not math.isnan(place.height_m):
                by_datum[place.datum].append(place)
        self._judge_sea(by_datum["sea"], bool(by_datum["ground"]))
        self._judge_unsaid(by_datum["unsaid"])
        if terrain := by_datum["terrain"]:
            self.doubt(
                rows_named(terrain),
                "the height is above the terrain, of which there is no map here. "
                "Save the mission with heights above home, or fly it level with `route.height_m`.",
            )
        ground_m = self.frame.altitude_m
        home_m = file.home.height_m - ground_m if file.home and not math.isnan(file.home.height_m) else 0.0
        if file.home and by_datum["ground"] and abs(home_m) > _SAME_GROUND_M:
            self.warnings.append(
                f"{file.home.where}: home is {home_m:+.1f} m from the origin's altitude, and so are heights above it."
            )
        shift = {"ground": home_m, "sea": -ground_m, "terrain": math.nan, "unsaid": 0.0}
        heights = np.array([place.height_m + shift[place.datum] for place in places])
        return np.column_stack([self.level(places), heights.round(4) + 0.0])

    def _judge_sea(self, places: list[Place], mixed: bool) -> None:
        if not places:
            return
        said = f"the height of {places[0].height_m:g} m is above sea level, and no file says how high the ground is."
        if self._ground_m is None and (mixed or max(place.height_m for place in places) > USUAL_CEILING_M):
            self.doubt(places[0].where, f"{said} {_GIVE_ORIGIN}.")
        elif self._ground_m is None:
            self.warnings.append(f"{places[0].where}: {said} The ground is taken to be at sea level.")

    def _judge_unsaid(self, places: list[Place]) -> None:
        """A height that lies below the ground's altitude can only be above the ground."""
        if not places or min(place.height_m for place in places) < self.frame.altitude_m - _SAME_GROUND_M:
            return
        highest = max(places, key=lambda place: place.height_m)
        said = f"the file does not say whether {highest.height_m:g} m is above the ground or above sea level."
        if highest.height_m > USUAL_CEILING_M:
            self.doubt(highest.where, f"{said} {_SAY_DATUM}.")
        elif highest.height_m > ON_GROUND_M:
            self.warnings.append(f"{highest.where}: {said} Its heights are taken as above the ground.")

    def require_above(self, places: Sequence[Place], heights_m: Floats, lowest_m: float, cure: str) -> None:
        if low := [place for place, height_m in zip(places, heights_m, strict=True) if height_m < lowest_m]:
            height_m, first = heights_m[heights_m < lowest_m][0], low[0]
            written = f"{first.height_m:g} m above sea level" if first.datum == "sea" else "the height"
            where = f"{-height_m:g} m below" if height_m < 0 else f"only {height_m:g} m above"
            self.doubt(rows_named(low), f"as written, {written} is {where} home. {cure}")


def rows_named(places: Sequence[Place]) -> str:
    others = len({place.where for place in places}) - 1
    return places[0].where + (f" and {others} more" if others else "")


def _first_place(file: Contents) -> Place | None:
    if file.marks or file.routes:
        return Place(*next(iter(file.marks.values() or file.routes[0]))[:3])
    area = next((area for area in file.areas if area.keep_inside is not False), None)
    if not (area := area or next(iter(file.areas), None)) or not area.corners:
        return None
    latitudes, longitudes = np.array(list(dict.fromkeys(corner[1:3] for corner in area.corners))).T
    longitude = np.angle(np.exp(1j * np.radians(longitudes)).mean(), deg=True)  # Right across the date line too.
    return Place(f"the middle of {area.where}", float(latitudes.mean()), float(longitude))
