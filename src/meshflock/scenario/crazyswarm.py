"""Reads the vehicles of a Crazyswarm 1 or 2 `crazyflies.yaml`."""

from collections.abc import Iterator
from typing import Any

from yaml.constructor import SafeConstructor

from meshflock.scenario.document import Document
from meshflock.scenario.formation import Formation
from meshflock.scenario.keys import Keys
from meshflock.scenario.points import Cell, formation_from


def is_crazyswarm(document: Document) -> bool:
    return "crazyflies" in document.content or "robots" in document.content


def read_crazyswarm(document: Document) -> Formation:
    if not is_crazyswarm(document):
        raise document.error(
            (), "there is no `crazyflies:` or `robots:` key. A formation is Crazyswarm's YAML, or a CSV of id,x,y,z."
        )
    vehicles = _version_1(document) if "crazyflies" in document.content else _version_2(document)
    return formation_from(vehicles, str(document.path))


def _version_1(document: Document) -> Iterator[list[Cell]]:
    vehicles = document.content["crazyflies"]
    if not isinstance(vehicles, list):
        raise document.error(("crazyflies",), "this should be a list. Start each vehicle with `- id:`.")
    for index, vehicle in enumerate(vehicles):
        keys = ("crazyflies", index)
        if _is_enabled(document, keys, vehicle):
            if not isinstance(name := vehicle.get("id"), str):
                raise document.error((*keys, "id"), "the vehicle has no id. Give it a number or a name.")
            position = _position(document, (*keys, "initialPosition"), vehicle.get("initialPosition"))
            yield [Cell(name, document.place((*keys, "id"))), *position]


def _version_2(document: Document) -> Iterator[list[Cell]]:
    vehicles = document.content["robots"]
    if not isinstance(vehicles, dict):
        raise document.error(("robots",), "this should name the vehicles. Start each with a line such as `cf1:`.")
    enabled = [name for name, vehicle in vehicles.items() if _is_enabled(document, ("robots", name), vehicle)]
    if not enabled:
        raise document.error(("robots",), "no vehicle is enabled. Set `enabled: true` on at least one.")
    for name in enabled:
        position = _position(document, ("robots", name, "initial_position"), vehicles[name].get("initial_position"))
        yield [Cell(name, document.place(("robots", name))), *position]


def _is_enabled(document: Document, keys: Keys, vehicle: Any) -> bool:
    if not isinstance(vehicle, dict):
        raise document.error(keys, "this is not a vehicle. Give it keys, with its initial position among them.")
    written = vehicle.get("enabled", "true")
    if not isinstance(written, str) or written.lower() not in SafeConstructor.bool_values:
        raise document.error((*keys, "enabled"), "this is neither true nor false. Write one of the two.")
    return bool(SafeConstructor.bool_values[written.lower()])


def _position(document: Document, keys: Keys, position: Any) -> list[Cell]:
    if not (isinstance(position, list) and len(position) == 3 and all(isinstance(text, str) for text in position)):
        raise document.error(keys, "three numbers are needed here. Write [x, y, z] in metres.")
    return [Cell(text, document.place((*keys, axis))) for axis, text in enumerate(position)]
