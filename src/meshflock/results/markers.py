"""One instant of a run as a visualization_msgs/MarkerArray."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from meshflock.core.arrays import Floats
from meshflock.core.graph import links
from meshflock.results.messages import LEVEL, WORLD_FRAME, Header, Time, Vector3, message_type
from meshflock.results.palette import CLUSTERS, COLOURS, by_size
from meshflock.results.recording import Sample
from meshflock.scenario.scenario import Scenario

Marker = message_type("visualization_msgs/msg/Marker")
MarkerArray = message_type("visualization_msgs/msg/MarkerArray")
Point = message_type("geometry_msgs/msg/Point")
Colour = message_type("std_msgs/msg/ColorRGBA")

_NO_BYTES = np.zeros(0, np.uint8)
_UNUSED_FIELDS = {
    "lifetime": message_type("builtin_interfaces/msg/Duration")(0, 0),
    "texture_resource": "",
    "texture": message_type("sensor_msgs/msg/CompressedImage")(Header(Time(0, 0), ""), "", _NO_BYTES),
    "uv_coordinates": [],
    "text": "",
    "mesh_resource": "",
    "mesh_file": message_type("visualization_msgs/msg/MeshFile")("", _NO_BYTES),
    "mesh_use_embedded_materials": False,
}
_ORIGIN = message_type("geometry_msgs/msg/Pose")(Point(0.0, 0.0, 0.0), LEVEL)


def scenery(scenario: Scenario, relay_frames: Sequence[str]) -> Any:
    """What never changes: devices, walls, the fence and no-fly zones, and relays, which ride on their own frames."""
    size = _uav_size(scenario)
    fence = scenario.settings.safety.fence or ()
    markers = [_marker("fence", Marker.LINE_STRIP, size / 5, _on_ground((*fence, *fence[:1])), COLOURS["fence"])]
    if zones := scenario.settings.safety.no_fly:
        sides = [(*zone[k - 1], *zone[k]) for zone in zones for k in range(len(zone))]
        markers.append(_marker("no_fly", Marker.LINE_LIST, size / 5, _on_ground(sides), COLOURS["lost"]))
    if scenario.devices and (relay := scenario.settings.relay):
        markers += [
            _marker("devices", Marker.CUBE_LIST, 1.0, scenario.devices.positions, COLOURS["device"]),
            _marker("walls", Marker.LINE_LIST, 0.4, _on_ground(relay.walls), COLOURS["wall"]),
        ]
        for number, frame in enumerate(relay_frames):
            markers.append(_marker("relay", Marker.SPHERE_LIST, 2.0, np.zeros((1, 3)), COLOURS["relay"], frame=frame))
            markers[-1].id = number
    return MarkerArray(markers)


def swarm(scenario: Scenario, sample: Sample) -> Any:
    """UAVs coloured by cluster, their links and targets, and the lost."""
    count, size = len(scenario.formation), _uav_size(scenario)
    positions, setpoints, alive = sample.positions[:count], sample.setpoints[:count], sample.alive[:count]
    in_mesh = sample.cluster[:count] >= 0
    living, known = positions[in_mesh], sample.believed_lost[:count]
    flying = in_mesh & (np.linalg.norm(setpoints - positions, axis=1) > size / 10)
    paths = np.stack((positions[flying], setpoints[flying]), axis=1)
    uavs = _marker("uavs", Marker.SPHERE_LIST, size, living, CLUSTERS[0])
    colours = [_colour(code) for code in CLUSTERS]
    uavs.colors = [colours[rank % len(colours)] for rank in by_size(sample.cluster[:count])[in_mesh].tolist()]
    pairs = living[links(living, scenario.fleet.ranges_m[in_mesh])]
    return MarkerArray(
        [
            uavs,
            _marker("links", Marker.LINE_LIST, size / 10, pairs, CLUSTERS[0], alpha=0.4),
            _marker("spares", Marker.SPHERE_LIST, 2.0, positions[alive & ~in_mesh], COLOURS["relay"]),
            _marker("lost", Marker.CUBE_LIST, size, positions[~alive & known], COLOURS["lost"], alpha=0.5),
            _marker("lost_unnoticed", Marker.CUBE_LIST, size, positions[~alive & ~known], COLOURS["lost"]),
            _marker("targets", Marker.SPHERE_LIST, size / 2, setpoints[flying], COLOURS["target"], alpha=0.7),
            _marker("paths", Marker.LINE_LIST, size / 10, paths, COLOURS["target"], alpha=0.7),
        ]
    )


def _uav_size(scenario: Scenario) -> float:
    return scenario.settings.radio.range_m / 20


def _on_ground(coordinates: Sequence[Sequence[float]]) -> Floats:
    return np.pad(np.array(coordinates, float).reshape(-1, 2), ((0, 0), (0, 1)))


def _colour(code: str, alpha: float = 1.0) -> Any:
    return Colour(*(byte / 255 for byte in bytes.fromhex(code[1:])), alpha)


def _marker(
    name: str, shape: int, size: float, points: Floats, colour: str, alpha: float = 1.0, frame: str = WORLD_FRAME
) -> Any:
    return Marker(
        # Stamp zero means "at the latest transform", which lets an unchanged picture be sent again as it is.
        header=Header(Time(0, 0), frame),
        ns=name,
        id=0,
        type=shape,
        action=Marker.ADD if points.size else Marker.DELETE,  # Viewers warn of an empty list.
        pose=_ORIGIN,
        scale=Vector3(size, size, size),
        color=_colour(colour, alpha),
        frame_locked=True,
        points=[Point(*point) for point in points.reshape(-1, 3).tolist()],
        colors=[],
        **_UNUSED_FIELDS,
    )
