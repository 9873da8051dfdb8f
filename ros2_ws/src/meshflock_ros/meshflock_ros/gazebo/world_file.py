"""A world's SDF, read from a bundled or a user's file and completed for a run. The file itself is never changed."""

import json
import math
import os
import re
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, SubElement, parse, tostring

from meshflock.core.arrays import Floats
from meshflock.core.bundled import WORLDS
from meshflock.core.errors import InputError, did_you_mean
from meshflock.scenario.disk import readable_size
from meshflock.scenario.limits import MAX_TEXT_BYTES
from meshflock.scenario.scenario import Scenario
from meshflock_ros.gazebo import models
from meshflock_ros.gazebo.airframe import GRAVITY_M_S2
from meshflock_ros.gazebo.models import put, spelled

_FILE_TAGS = "uri", "_map", "filename"
_WALL_HEIGHT_M = 3.0
_CAMERA_PITCH = 0.4
_MOST_LEVELS = 100


def _locate(world: str) -> Path:
    bundled = {path.stem: path for path in sorted(WORLDS.glob("*.sdf"))}
    if world in bundled or Path(world).is_file():
        return bundled.get(world, Path(world).absolute())
    raise InputError(f"the world {world!r} is neither an SDF file nor a bundled world. {did_you_mean(world, bundled)}")


class WorldFile:
    def __init__(self, world: str | None) -> None:
        self._path = _locate(world or "field")
        readable_size(self._path, MAX_TEXT_BYTES)
        try:
            self._root = parse(self._path).getroot()
        except (OSError, ParseError, ValueError, LookupError) as error:
            raise InputError(f"{self._path} cannot be read as SDF: {error}.") from None
        level = [self._root]
        for _ in range(_MOST_LEVELS):
            level = [child for element in level for child in element]
        if level:
            raise InputError(f"{self._path} nests its elements more than {_MOST_LEVELS} deep. Flatten it.")
        worlds = self._root.findall("world")
        if self._root.tag != "sdf" or len(worlds) != 1:
            raise InputError(f"{self._path} is not a world. Give an SDF file with exactly one <world> in its <sdf>.")
        self._world, self.folder = worlds[0], self._path.parent
        self.name = self._world.attrib.setdefault("name", "default")
        for element in self._world.iter():  # Gazebo gets a copy, in another folder.
            beside = self.folder / (element.text or "").strip()
            if element.tag.endswith(_FILE_TAGS) and beside != self.folder and os.path.exists(beside):  # noqa: PTH110
                element.text = str(beside)

    def text(self) -> str:
        return tostring(self._root, encoding="unicode")

    def set_physics(self, step_s: float, real_time: bool) -> None:
        for profile in self._world.findall("physics")[1:]:
            self._world.remove(profile)
        put(self._world, "physics/max_step_size", repr(step_s))
        put(self._world, "physics/real_time_factor", str(int(real_time)))
        put(self._world, "gravity", spelled([0, 0, -GRAVITY_M_S2]))
        self._world.findall("physics")[0].attrib.setdefault("type", "ignored")
        self.add_systems("Physics")

    def add_systems(self, *names: str) -> None:
        """Those of Gazebo's own that the world lacks."""
        present = {plugin.get("name", "").rpartition("::")[2] for plugin in self._world.findall("plugin")}
        for name in names:
            if name not in present:
                self._add_system(name)

    def add_python_system(self, module: str, **setup: object) -> None:
        plugin = self._add_system("PythonSystemLoader")
        put(plugin, "module_name", f"meshflock_ros.gazebo.systems.{module}")
        put(plugin, "setup", json.dumps(setup))

    def add_model(self, model: Element) -> None:
        name = _name_of(model)
        if any(_name_of(each) == name for each in self._world):
            raise InputError(f"{self._path} has a model named {name}, which a UAV needs. Rename or remove it.")
        self._world.append(model)

    def lower_ground(self, z: float) -> None:
        """A bundled world makes room for a scenario that goes below zero."""
        if z < 0 and self.folder == WORLDS:
            for model in self._world.findall("model"):
                put(model, "pose", spelled([0, 0, z, 0, 0, 0]))

    def set_origin(self, latitude_deg: float, longitude_deg: float, elevation_m: float) -> None:
        place = {"surface_model": "EARTH_WGS84", "world_frame_orientation": "ENU", "heading_deg": 0}
        place |= {"latitude_deg": latitude_deg, "longitude_deg": longitude_deg, "elevation": elevation_m}
        for tag, value in place.items():
            put(self._world, f"spherical_coordinates/{tag}", str(value))

    def show(self, scenario: Scenario, vehicles: Floats, gui: bool) -> None:
        """Add the scenario's devices and walls, in place of any that the world has, and what a GUI needs."""
        if (relay := scenario.settings.relay) and scenario.devices:
            height_m = min(_WALL_HEIGHT_M, relay.altitude_m / 2)
            for model in models.devices(scenario.devices.positions), models.walls(relay.walls, height_m):
                self._world[:] = [each for each in self._world if _name_of(each) != _name_of(model)]
                self._world.append(model)
        if gui:
            self.add_systems("SceneBroadcaster", "UserCommands")
            if self._world.find("gui") is None:
                self._world.append(_gui(vehicles))

    def _add_system(self, name: str) -> Element:
        library = re.sub(r"(?<=.)(?=[A-Z])", "-", name.replace("NavSat", "Navsat")).lower()
        return SubElement(self._world, "plugin", filename=f"gz-sim-{library}-system", name=f"gz::sim::systems::{name}")


def _name_of(element: Element) -> str | None:
    return element.findtext("name") if element.tag == "include" else element.get("name")


def _gui(vehicles: Floats) -> Element:
    """With the camera south of the vehicles, far enough back to see them all."""
    gui = parse(WORLDS / "gui.config").getroot()
    low, high = vehicles.min(axis=0), vehicles.max(axis=0)
    back_m = max(0.45 * float((high - low).max()), 3.0)
    position = (low[0] + high[0]) / 2, low[1] - back_m, high[2] + back_m / 2
    put(gui, "plugin/camera_pose", spelled([*position, 0, _CAMERA_PITCH, math.pi / 2]))
    return gui
