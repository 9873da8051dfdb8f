"""The SDF of what a scenario brings into a world: vehicles, ground devices and walls."""

import math
import re
from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element, SubElement, parse

from meshflock.core.arrays import Floats
from meshflock.core.bundled import MODELS

# The power of the scale that each quantity goes with.
_DIMENSIONS = {"size": 1, "radius": 1, "length": 1, "mass": 3, "ixx": 5, "iyy": 5, "izz": 5}
_HALO = {
    "transparency": "0.4",
    "cast_shadows": "false",
    "material/diffuse": "1 0.9 0 1",
    "material/emissive": "1 0.8 0 1",
}
_DEVICE_M = 0.6, 0.6, 1.0
_WALL_THICKNESS_M = 0.3


def spelled(numbers: Iterable[float]) -> str:
    return " ".join(repr(float(number)) for number in numbers)


def put(parent: Element, path: str, text: str) -> None:
    """Set the text of the element at this path, making whatever is missing."""
    for tag in path.split("/"):
        found = parent.find(tag)
        parent = SubElement(parent, tag) if found is None else found
    parent.text = text


def model_name(vehicle_id: str) -> str:
    """Distinct for distinct ids, and valid in SDF, topics and shell scripts whatever the id holds."""
    return "uav_" + re.sub(r"[^A-Za-z0-9-]", lambda odd: f"_{ord(odd[0]):x}_", vehicle_id)


def quadrotor(name: str, position: Floats, scale: float) -> Element:
    (model,) = parse(MODELS / "quadrotor" / "model.sdf").getroot()
    for element in model.iter():
        if element.tag == "pose" or element.tag in _DIMENSIONS:
            numbers = [float(word) for word in (element.text or "").split()]
            factor = scale ** _DIMENSIONS.get(element.tag, 1)
            element.text = spelled([*(number * factor for number in numbers[:3]), *numbers[3:]])
    model.set("name", name)
    put(model, "pose", spelled([*position, 0, 0, 0]))
    return model


def add_halo(model: Element, radius_m: float) -> None:
    """A translucent ball, which shows a vehicle from afar."""
    visual = SubElement(model.findall("link")[0], "visual", name="halo")
    put(visual, "geometry/sphere/radius", repr(radius_m))
    for tag, text in _HALO.items():
        put(visual, tag, text)


def included(uri: str, name: str, position: Floats) -> Element:
    include = Element("include")
    for tag, text in ("uri", uri), ("name", name), ("pose", spelled([*position, 0, 0, 0])):
        put(include, tag, text)
    return include


def devices(positions: Floats) -> Element:
    boxes = [((x, y, z + _DEVICE_M[2] / 2, 0, 0, 0), _DEVICE_M) for x, y, z in positions.tolist()]
    return _boxes("ground_devices", boxes, "1 0.45 0.05 1")


def walls(ends: Iterable[Sequence[float]], height_m: float) -> Element:
    boxes = [
        (
            ((x1 + x2) / 2, (y1 + y2) / 2, height_m / 2, 0, 0, math.atan2(y2 - y1, x2 - x1)),
            (math.hypot(x2 - x1, y2 - y1), _WALL_THICKNESS_M, height_m),
        )
        for x1, y1, x2, y2 in ends
    ]
    return _boxes("radio_walls", boxes, "0.6 0.58 0.55 1")


def _boxes(name: str, boxes: Iterable[tuple[Sequence[float], Sequence[float]]], colour: str) -> Element:
    """To be seen only: the planners know them as obstacles to radio, and not to flight."""
    model = Element("model", name=name)
    put(model, "static", "true")
    link = SubElement(model, "link", name="link")
    for index, (pose, size) in enumerate(boxes):
        visual = SubElement(link, "visual", name=f"box_{index}")
        put(visual, "pose", spelled(pose))
        put(visual, "geometry/box/size", spelled(size))
        put(visual, "material/ambient", colour)
        put(visual, "material/diffuse", colour)
    return model
