"""Reads the vehicles of Crazyswarm 1 or 2's `crazyflies.yaml`, and of an Aerostack2 world."""

from collections.abc import Iterator
from typing import Any

from yaml.constructor import SafeConstructor

from meshflock.scenario.contents import Contents, Place
from meshflock.scenario.document import Document
from meshflock.scenario.formats.numbers import degrees
from meshflock.scenario.keys import Keys
from meshflock.scenario.points import Cell, formation_from, metres

# By the key that holds the vehicles: the format, and a vehicle's keys for its id and its position.
_FORMATS = {
    "crazyflies": ("a Crazyswarm 1 fleet", "id", "initialPosition"),
    "robots": ("a Crazyswarm 2 fleet", None, "initial_position"),
    "drones": ("an Aerostack2 world", "model_name", "xyz"),
}


def is_fleet(document: Document) -> bool:
    return "swarm" not in document.content and any(key in document.content for key in _FORMATS)


def read_fleet(document: Document) -> Contents:
    section = next(key for key in _FORMATS if key in document.content)
    kind, id_key, position_key = _FORMATS[section]
    entries, left_out = [], []
    for keys, vehicle in _vehicles(document, section, id_key):
        id_keys, name = ((*keys, id_key), vehicle.get(id_key)) if id_key else (keys, keys[-1])
        if not _is_enabled(document, keys, vehicle):
            left_out.append(f"{document.place(keys)}: {name} is disabled, and is left out.")
        elif not isinstance(name, str):
            raise document.error(id_keys, "the vehicle has no id. Give it a number or a name.")
        else:
            # Aerostack2 puts a drone with no position at the origin.
            written = vehicle.get(position_key, ["0"] * 3 if section == "drones" else None)
            entries.append((Cell(name, document.place(id_keys)), _position(document, (*keys, position_key), written)))
    if left_out and not entries:
        raise document.error((section,), "no vehicle is enabled. Set `enabled: true` on at least one.")
    formation = formation_from(entries, str(document.path))
    return Contents(formation.source, kind, _home(document), formation, left_out=left_out)


def _vehicles(document: Document, section: str, id_key: str | None) -> Iterator[tuple[Keys, dict[str, Any]]]:
    vehicles = document.content[section]
    if id_key and not isinstance(vehicles, list):
        raise document.error((section,), f"this should be a list. Start each vehicle with `- {id_key}:`.")
    if not id_key and not isinstance(vehicles, dict):
        raise document.error((section,), "this should name the vehicles. Start each with a line such as `cf1:`.")
    for key, vehicle in enumerate(vehicles) if id_key else vehicles.items():
        if not isinstance(vehicle, dict):
            raise document.error(
                (section, key), "this is not a vehicle. Give it keys, with its initial position among them."
            )
        yield (section, key), vehicle


def _is_enabled(document: Document, keys: Keys, vehicle: dict[str, Any]) -> bool:
    written = vehicle.get("enabled", "true")
    if not isinstance(written, str) or written.lower() not in SafeConstructor.bool_values:
        raise document.error((*keys, "enabled"), "this is neither true nor false. Write one of the two.")
    return bool(SafeConstructor.bool_values[written.lower()])


def _position(document: Document, keys: Keys, position: Any) -> list[float]:
    if not (isinstance(position, list) and len(position) == 3 and all(isinstance(text, str) for text in position)):
        raise document.error(keys, "three numbers are needed here. Write [x, y, z] in metres.")
    return [metres(Cell(text, document.place((*keys, axis)))) for axis, text in enumerate(position)]


def _home(document: Document) -> Place | None:
    if (origin := document.content.get("origin")) is None:
        return None
    keys = "latitude", "longitude", "altitude"
    if not (isinstance(origin, dict) and all(isinstance(origin.get(key), str) for key in keys)):
        raise document.error(("origin",), "this needs a latitude, a longitude and an altitude. Give all three.")
    north, east, up = (Cell(origin[key], document.place(("origin", key))) for key in keys)
    return Place(document.place(("origin",)), degrees(north, "NS"), degrees(east, "EW"), metres(up), "sea").checked()
