"""Reads GeoJSON: points are vehicles or devices, a line is a route, and polygons are fences or no-fly zones."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Generic, NamedTuple, TypeVar

from pydantic import Field

from meshflock.core.errors import InputError, did_you_mean
from meshflock.scenario.contents import Area, Contents, Datum, Place
from meshflock.scenario.formats.extras import Extra, is_enabled, said_of
from meshflock.scenario.formats.headings import DEGREES, METRES_IN, OTHER_UNITS, Heading, Remark, Role, heading, remark
from meshflock.scenario.formats.json_text import Foreign, shaped
from meshflock.scenario.formats.numbers import Stored, length
from meshflock.scenario.limits import MAX_UAVS
from meshflock.scenario.points import Cell, by_id

Nested = TypeVar("Nested")
Position = Annotated[tuple[float, ...], Field(min_length=2)]

_WGS84 = re.compile(r"CRS:?84h?$|EPSG\D[\d.:/]*\b(4326|4979)$|EPSG:(4326|4979)$", re.I)
_ROLE_KEYS = "role", "kind", "type", "zone", "name"
_NO_FLY = r"(?<![a-z])no[\W_]?(?:fly|go)|nfz|keep[\W_]?out"
_KEEP_OUT = re.compile(rf"{_NO_FLY}|exclu|obstacle|(?<!un)restricted|prohibited|forbidden", re.I)
_KEEP_IN = re.compile(r"(?<!de)fence|inclu|keep[\W_]?in", re.I)
_HEDGE = re.compile(r"\b(outside|not|non|near|beside|next|around|without|except|avoid\w*|of|from)\b", re.I)
# A point or a line called "fence patrol" only mentions one.
_ONLY_A_ZONE = re.compile(
    rf"(?:{_NO_FLY}).*|(?:geo\W?)?(?:{_KEEP_OUT.pattern}|{_KEEP_IN.pattern})(?:sion)?[\W_]*(?:zone|area)?[\W\d_]*", re.I
)
_DATUM_OF_MODE: dict[str, Datum] = {"absolute": "sea", "relativetoground": "ground"}


class _Coordinates(Foreign, Generic[Nested]):
    coordinates: Nested


class _Object(Foreign):
    type: str
    id: Any = None
    properties: dict[str, Any] | None = None
    geometry: dict[str, Any] | None = None
    features: tuple[dict[str, Any], ...] = ()
    geometries: tuple[dict[str, Any], ...] = ()
    crs: Any = None


class _Feature(NamedTuple):
    where: str
    id: str | None
    properties: dict[str, Any]

    def said(self, key: str) -> str:
        return next(
            (str(value) for name, value in self.properties.items() if name.lower() == key and value is not None), ""
        )

    @property
    def extras(self) -> list[Extra]:
        plain = (
            (name, value)
            for name, value in self.properties.items()
            if (value and isinstance(value, str)) or isinstance(value, bool)
        )
        return [(name, Cell(str(value), f"{self.where}, {name}")) for name, value in plain]

    @property
    def is_zone(self) -> bool:
        """Whether it says that it is a fence or a no-fly zone, whatever its shape."""
        is_marked = self.said("inclusion") or re.search(rf"{_KEEP_OUT.pattern}|fence[\W\d_]*$", self.said("role"), re.I)
        return bool(is_marked) or any(_ONLY_A_ZONE.fullmatch(self.said(key).strip()) for key in _ROLE_KEYS)

    def encloses_nothing(self) -> InputError:
        return InputError(
            f"{self.where}: this is marked as a fence or a no-fly zone, but encloses no ground. "
            "Draw it as a polygon, close its line, or give its point a `radius` in metres."
        )

    def headed(self, role: Role) -> tuple[Heading, Cell, str] | None:
        """The property that a table would take for this column."""
        found = [
            (each, Cell(value, f"{self.where}, {name}"), name)
            for name, value in self.properties.items()
            if isinstance(value, str) and value and (each := heading(name)) and each.role == role
            if each.understood and each.unit != DEGREES
        ]
        return min(found, key=lambda pair: pair[0].doubt, default=None)


def read_geojson(content: dict[str, Any], path: Path) -> Contents:
    contents, marks = Contents(str(path), "GeoJSON"), list[tuple[Cell, Place]]()
    for feature, kind, geometry in _geometries(content, _Feature(contents.source, None, {}), contents):
        if areas := list(_areas(feature, kind, geometry)):
            contents.areas += areas
        elif feature.is_zone:
            raise feature.encloses_nothing()
        elif kind == "LineString":
            lines = filter(None, _parts(geometry, list[Position], feature))
            contents.routes += [_with_heights(line, feature) for line in lines]
        elif kind == "Point" and not is_enabled(feature.extras):
            contents.left_out.append(f"{feature.where}: it is not enabled, and is left out.")
        elif kind == "Point":
            places = _with_heights(_parts(geometry, Position, feature)[: MAX_UAVS + 1], feature)
            name = named[1].text if (named := feature.headed("id")) else feature.id
            name = name.removesuffix(".0") if isinstance(name, Stored) else name
            for number, place in enumerate(places, 1):
                own = f"{name}-{number}" if name and len(places) > 1 else name
                marks.append((Cell(own or str(len(marks) + 1), feature.where), place))
    contents.marks = by_id(marks, contents.source) if marks else {}
    return contents


def _areas(feature: _Feature, kind: str, geometry: dict[str, Any]) -> Iterator[Area]:
    polygons = []
    if kind == "Polygon":
        polygons = _parts(geometry, list[list[Position]], feature)
    elif kind == "LineString" and feature.is_zone:
        polygons = [[line] for line in _parts(geometry, list[Position], feature) if line]
        if any(line[0][:2] != line[-1][:2] for (line,) in polygons):
            raise feature.encloses_nothing()
    elif kind == "Point" and (radius_m := _radius_m(feature)) is not None:
        for centre in _parts(geometry, Position, feature):
            yield Area(feature.where, _keep_inside(feature), [_place(centre, feature)], (), radius_m)
    for rings in filter(None, polygons):
        corners, *holes = ([_place(position, feature) for position in ring] for ring in rings)
        yield Area(feature.where, _keep_inside(feature), corners, tuple(holes))


def _radius_m(feature: _Feature) -> float | None:
    radii_m = {
        length(cell, _with_extras("radius", name, feature).unit)
        for name, cell in feature.extras
        if re.fullmatch(rf"radius( ({OTHER_UNITS}))?", " ".join(remark(name).words))
    }
    if len(radii_m) > 1:
        raise InputError(f"{feature.where}: it has several radii, which differ. Keep one.")
    return next(iter(radii_m), None)


def _with_extras(axis: str, name: str, feature: _Feature) -> Remark:
    """The unit and datum of the property `name`, with what others such as `units` add."""
    whole = remark(text := " ".join([name, *(cell.text for cell in said_of(axis, feature.extras))]))
    known = ["radius"] if axis == "radius" else remark(name).words
    if whole.words != known or whole.unit == DEGREES:
        raise InputError(
            f"{feature.where}: {text!r:.80} is not a plain length in metres, feet, km, cm or mm. "
            "Convert it, and give it one unit, as in `radius_m` or `height_ft`."
        )
    return whole


def _geometries(content: Any, feature: _Feature, contents: Contents) -> Iterator[tuple[_Feature, str, dict[str, Any]]]:
    """Each with the kind of its parts."""
    found = shaped(_Object, content, feature.where)
    _require_wgs84(found.crs, feature.where)
    if found.type == "FeatureCollection":
        for number, inner in enumerate(found.features, 1):
            yield from _geometries(inner, _Feature(f"{feature.where}, feature {number}", None, {}), contents)
    elif found.type == "Feature":
        own = _Feature(feature.where, found.id if isinstance(found.id, str) else None, found.properties or {})
        parts = list(_geometries(found.geometry, own, contents)) if found.geometry else []
        if not parts and own.is_zone:
            raise own.encloses_nothing()
        if not parts:
            contents.left_out.append(f"{feature.where}: it has no geometry, and is left out.")
        yield from parts
    elif found.type == "GeometryCollection":
        for inner in found.geometries:
            yield from _geometries(inner, feature, contents)
    elif (kind := found.type.removeprefix("Multi")) in ("Point", "LineString", "Polygon"):
        yield feature, kind, content
    else:
        kinds = "FeatureCollection", "Feature", "Point", "LineString", "Polygon", "MultiPolygon"
        raise InputError(f"{feature.where}: {found.type!r} is not a type of GeoJSON. {did_you_mean(found.type, kinds)}")


def _require_wgs84(crs: Any, where: str) -> None:
    named = crs.get("properties") if isinstance(crs, dict) else crs
    name = named.get("name", named.get("code") and f"EPSG:{named['code']}") if isinstance(named, dict) else named
    if crs is not None and not name:
        raise InputError(f"{where}, crs: it names no system. Delete it if the file is in degrees on WGS84.")
    if crs is not None and not _WGS84.search(str(name)):
        raise InputError(f"{where}, crs: {name!r:.80} is not longitude and latitude on WGS84. Export it as EPSG:4326.")


def _parts(geometry: dict[str, Any], part: Any, feature: _Feature) -> list[Any]:
    if geometry["type"].startswith("Multi"):
        return list(shaped(_Coordinates[list[part]], geometry, feature.where).coordinates)
    return [shaped(_Coordinates[part], geometry, feature.where).coordinates]


def _place(position: Position, feature: _Feature) -> Place:
    return Place(feature.where, position[1], position[0]).checked("longitude, latitude")


def _with_heights(positions: list[Position], feature: _Feature) -> list[Place]:
    """A property such as `height` or `alt_amsl` counts before the third coordinate, which maps often fill with 0."""
    mode = feature.said("altitudemode").lower()
    others = {name: value for name, value in feature.properties.items() if name.lower() != "altitudemode"}
    if stated := feature.headed("z"):
        unit, said, _ = _with_extras("z", stated[2], feature._replace(properties=others))
        heights, datum = [length(stated[1], unit)] * len(positions), said or stated[0].datum
    else:
        heights, datum = [(*position, math.nan)[2] for position in positions], "unsaid"
        heights = heights if any(heights) and mode != "clamptoground" else [math.nan] * len(positions)
        if not all(map(math.isnan, heights)):
            unit, said, _ = _with_extras("z", "z", feature._replace(properties=others))
            heights, datum = [height * METRES_IN[unit or "m"] for height in heights], said or datum
    datum = _DATUM_OF_MODE.get(mode, datum) if datum == "unsaid" else datum
    places = []
    for number, (position, height_m) in enumerate(zip(positions, heights, strict=True), 1):
        where = f"{feature.where}, point {number}" if len(positions) > 1 else feature.where
        places.append(_place(position, feature._replace(where=where))._replace(height_m=height_m, datum=datum))
    return places


def _keep_inside(feature: _Feature) -> bool | None:
    if (inclusion := feature.said("inclusion").lower()) in ("true", "1", "false", "0"):
        return inclusion in ("true", "1")
    for label in map(feature.said, _ROLE_KEYS):
        if word := _KEEP_OUT.search(label) or _KEEP_IN.search(label):
            if _HEDGE.search(label[: word.start()].replace("_", " ")) or label.lower().endswith("free"):
                raise InputError(
                    f"{feature.where}: {label!r:.80} could be a fence or a no-fly zone. "
                    "Give it the property `role`, as `fence` or `no_fly`."
                )
            return not _KEEP_OUT.search(label)
    return None
