"""Reads a QGroundControl `.plan`: its home, fences and mission."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from meshflock.core.errors import InputError
from meshflock.core.wording import counted
from meshflock.scenario.contents import Area, Contents, Place
from meshflock.scenario.formats.json_text import Foreign, shaped
from meshflock.scenario.formats.mission_items import Item, add_route

Coordinate = Annotated[tuple[float | None, ...], Field(min_length=2, max_length=3)]
Parameter = Annotated[float, Field(allow_inf_nan=True)] | None


class _Simple(Foreign):
    command: int
    frame: int
    params: tuple[Parameter, ...]
    coordinate: tuple[float | None, ...] = ()
    """Older plans keep the last three parameters here."""
    number: int | None = Field(default=None, alias="doJumpId")


class _Transects(Foreign):
    items: tuple[_Simple, ...] = Field(default=(), alias="Items")


class _Complex(Foreign):
    kind: str = Field(alias="complexItemType")
    transects: _Transects = Field(default=_Transects(), alias="TransectStyleComplexItem")


class _Mission(Foreign):
    version: Annotated[int, Field(le=2)] = 2
    items: tuple[dict[str, Any], ...] = ()
    home: Coordinate | None = Field(default=None, alias="plannedHomePosition")


class _Polygon(Foreign):
    inclusion: bool
    polygon: tuple[Coordinate, ...]


class _Disc(Foreign):
    center: Coordinate
    radius: Annotated[float, Field(gt=0)]


class _Circle(Foreign):
    inclusion: bool
    circle: _Disc
    about_home: bool = Field(default=False, alias="homeCentered")


class _Fence(Foreign):
    polygons: tuple[_Polygon, ...] = ()
    circles: tuple[_Circle, ...] = ()
    polygon: tuple[Coordinate, ...] = ()
    """The only fence of an older plan."""
    breach_return: Any = Field(default=None, alias="breachReturn")


class _Rally(Foreign):
    points: tuple[Any, ...] = ()


class _Plan(Foreign):
    version: Annotated[int, Field(ge=1, le=1)]
    mission: _Mission
    fence: _Fence = Field(default=_Fence(), alias="geoFence")
    rally: _Rally = Field(default=_Rally(), alias="rallyPoints")


def read_plan(content: dict[str, Any], path: Path) -> Contents:
    source = str(path)
    plan = shaped(_Plan, content, source)
    contents = Contents(source, "a QGroundControl plan", _home(plan.mission.home, source), inside_every_fence=True)
    contents.areas = list(_areas(plan.fence, contents))
    add_route(contents, list(_items(plan.mission, contents)))
    if plan.rally.points:
        points = counted(len(plan.rally.points), "rally point")
        contents.left_out.append(f"{source}, rallyPoints: the swarm does not use its {points}.")
    if plan.fence.breach_return:
        contents.left_out.append(f"{source}, geoFence.breachReturn: the swarm does not use this point.")
    return contents


def _number(value: float | None) -> float:
    return math.nan if value is None else value


def _place(coordinate: Coordinate, where: str) -> Place:
    latitude, longitude, *_ = coordinate
    if latitude is None or longitude is None:
        raise InputError(
            f"{where}: a latitude or a longitude is missing. Place it on the map, and save the plan again."
        )
    return Place(where, latitude, longitude).checked()


def _home(coordinate: Coordinate | None, source: str) -> Place | None:
    if not (coordinate and any(coordinate[:2])):
        return None
    # QGroundControl writes 0 when it has no terrain data.
    altitude_m = (*coordinate, None)[2] or math.nan
    return _place(coordinate, f"{source}, plannedHomePosition")._replace(height_m=altitude_m, datum="sea")


def _areas(fence: _Fence, contents: Contents) -> Iterator[Area]:
    older = [_Polygon(inclusion=True, polygon=fence.polygon)] if fence.polygon else []
    for number, polygon in enumerate([*fence.polygons, *older], 1):
        where = f"{contents.source}, fence polygon {number}"
        yield Area(where, polygon.inclusion, [_place(corner, where) for corner in polygon.polygon])
    for number, circle in enumerate(fence.circles, 1):
        where = f"{contents.source}, fence circle {number}"
        if not (centre := contents.home if circle.about_home else _place(circle.circle.center, where)):
            raise InputError(f"{where}: the circle is about home, and the plan has none. Set its launch position.")
        yield Area(where, circle.inclusion, [centre], radius_m=circle.circle.radius)


def _items(mission: _Mission, contents: Contents) -> Iterator[Item]:
    """Labelled with the numbers that QGroundControl shows."""
    number = 0
    for written in mission.items:
        where = f"{contents.source}, item {number + 1}"
        if "complexItemType" not in written:
            inner: tuple[_Simple, ...] = (shaped(_Simple, written, where),)
        elif not (inner := (pattern := shaped(_Complex, written, where)).transects.items):
            contents.not_flown.append(f"{where}: the pattern {pattern.kind!r} lists no waypoints, and is not flown.")
            number += 1
        for item in inner:
            number = max(number + 1, item.number or 0)
            parameters = [_number(value) for value in (*item.params, *item.coordinate)]
            if len(parameters) < 7:
                raise InputError(f"{contents.source}, item {number}: it needs seven `params`. Save the plan again.")
            yield Item(f"item {number}", item.number or number, item.command, item.frame, parameters[:7])
