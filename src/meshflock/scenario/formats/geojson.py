"""Reads GeoJSON: points are vehicles or devices, a line is a route, and polygons are fences or no-fly zones."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Generic, NamedTuple, TypeVar

from pydantic import Field

from meshflock.core.errors import InputError, did_you_mean
from meshflock.scenario.contents import Area, Contents, Datum, Place
from meshflock.scenario.formats.headings import DEGREES, Heading, Role, heading
from meshflock.scenario.formats.json_text import Foreign, shaped
from meshflock.scenario.formats.numbers import length
from meshflock.scenario.limits import MAX_UAVS
from meshflock.scenario.points import Cell, by_id

Nested = TypeVar("Nested")
Position = Annotated[tuple[float, ...], Field(min_length=2)]

_WGS84 = re.compile(r"CRS:?84h?$|EPSG\D[\d.:/]*\b(4326|4979)$|EPSG:(4326|4979)$", re.I)
_ROLE_KEYS = "role", "kind", "type", "zone", "name"
_KEEP_OUT = re.compile(r"no[\W_]?(fly|go)|nfz|exclu|keep[\W_]?out|obstacle|restricted|prohibited|forbidden", re.I)
_KEEP_IN = re.compile(r"fence|inclu|keep[\W_]?in", re.I)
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

    def headed(self, role: Role) -> tuple[Heading, Cell] | None:
        """The property that a table would take for this column."""
        found = [
            (each, Cell(value, f"{self.where}, {name}"))
            for name, value in self.properties.items()
            if isinstance(value, str) and value and (each := heading(name)) and each.role == role
            if each.understood and each.unit != DEGREES
        ]
        return min(found, key=lambda pair: pair[0].doubt, default=None)


def read_geojson(content: dict[str, Any], path: Path) -> Contents:
    contents, marks = Contents(str(path), "GeoJSON"), list[tuple[Cell, Place]]()
    for feature, kind, geometry in _geometries(content, _Feature(contents.source, None, {}), contents):
        if kind == "Polygon":
            for outline, *holes in filter(None, _parts(geometry, list[list[Position]], feature)):
                corners, *inner = ([_place(position, feature) for position in ring] for ring in (outline, *holes))
                contents.areas.append(Area(feature.where, _keep_inside(feature), corners, tuple(inner)))
        elif kind == "LineString":
            lines = filter(None, _parts(geometry, list[Position], feature))
            contents.routes += [_with_heights(line, feature) for line in lines]
        elif radius := feature.said("radius"):
            radius_m = length(Cell(radius, f"{feature.where}, radius"), None)
            for centre in _parts(geometry, Position, feature):
                contents.areas.append(
                    Area(feature.where, _keep_inside(feature), [_place(centre, feature)], (), radius_m)
                )
        else:
            places = _with_heights(_parts(geometry, Position, feature)[: MAX_UAVS + 1], feature)
            name = named[1].text if (named := feature.headed("id")) else feature.id
            for number, place in enumerate(places, 1):
                own = f"{name}-{number}" if name and len(places) > 1 else name
                marks.append((Cell(own or str(len(marks) + 1), feature.where), place))
    contents.marks = by_id(marks, contents.source) if marks else {}
    return contents


def _geometries(content: Any, feature: _Feature, contents: Contents) -> Iterator[tuple[_Feature, str, dict[str, Any]]]:
    """Each with the kind of its parts."""
    found = shaped(_Object, content, feature.where)
    _require_wgs84(found.crs, feature.where)
    if found.type == "FeatureCollection":
        for number, inner in enumerate(found.features, 1):
            yield from _geometries(inner, _Feature(f"{feature.where}, feature {number}", None, {}), contents)
    elif found.type == "Feature" and found.geometry:
        own = _Feature(feature.where, found.id if isinstance(found.id, str) else None, found.properties or {})
        yield from _geometries(found.geometry, own, contents)
    elif found.type == "Feature":
        contents.left_out.append(f"{feature.where}: it has no geometry, and is left out.")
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
    name = named.get("name", f"EPSG:{named.get('code')}") if isinstance(named, dict) else named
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
    if stated := feature.headed("z"):
        heights, datum = [length(stated[1], stated[0].unit)] * len(positions), stated[0].datum
    else:
        heights, datum = [(*position, math.nan)[2] for position in positions], "unsaid"
        heights = heights if any(heights) and mode != "clamptoground" else [math.nan] * len(positions)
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
        if _KEEP_OUT.search(label) or _KEEP_IN.search(label):
            return not _KEEP_OUT.search(label)
    return None
