"""One instant of a run as visualization_msgs/MarkerArrays in CDR, each a whole picture."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from meshflock.core.arrays import Floats, Ints, Singles
from meshflock.core.graph import links
from meshflock.radio.sinr import sinr_db
from meshflock.results.cdr import Cdr
from meshflock.results.messages import LEVEL, message_type
from meshflock.results.palette import CLUSTERS, COLOURS, by_size
from meshflock.results.recording import Sample
from meshflock.results.ros_names import WORLD_FRAME
from meshflock.scenario.scenario import Scenario

Marker = message_type("visualization_msgs/msg/Marker")

SINR_STEPS_DB = (1.0, 3.0, 6.0, 10.0)
SINR_COLOURS = ("#ff5d6c", "#ffb347", "#e9e26b", "#6ee7a8", "#4cc9f0")
"""Below the first step, which is the threshold for decoding, and then from each step up."""


class _Shapes(NamedTuple):
    """One marker."""

    name: str
    shape: int
    size: float
    points: Floats
    colour: str
    alpha: float = 1.0
    colours: Singles = np.zeros((0, 4), np.float32)
    """One for each point, in place of `colour`."""


def scenery(scenario: Scenario) -> bytes:
    """What never changes: devices, walls, the fence and no-fly zones."""
    size = _uav_size(scenario)
    fence = scenario.drawn_zones.fence or ()
    markers = [_Shapes("fence", Marker.LINE_STRIP, size / 5, _on_ground((*fence, *fence[:1])), COLOURS["fence"])]
    if zones := scenario.drawn_zones.no_fly:
        sides = [(*zone[k - 1], *zone[k]) for zone in zones for k in range(len(zone))]
        markers.append(_Shapes("no_fly", Marker.LINE_LIST, size / 5, _on_ground(sides), COLOURS["lost"]))
    if scenario.devices and (relay := scenario.settings.relay):
        markers += [
            _Shapes("devices", Marker.CUBE_LIST, 1.0, scenario.devices.positions, COLOURS["device"]),
            _Shapes("walls", Marker.LINE_LIST, 0.4, _on_ground(relay.walls), COLOURS["wall"]),
        ]
    return _picture(markers)


def swarm(scenario: Scenario, sample: Sample) -> bytes:
    """UAVs coloured by cluster, their targets, and the lost."""
    size, positions, setpoints = _uav_size(scenario), sample.positions, sample.setpoints
    in_mesh, known = sample.cluster >= 0, sample.believed_lost
    flying = in_mesh & (np.linalg.norm(setpoints - positions, axis=1) > size / 10)
    paths = np.stack((positions[flying], setpoints[flying]), axis=1)
    colours = _colours(CLUSTERS, by_size(sample.cluster)[in_mesh] % len(CLUSTERS))
    return _picture(
        [
            _Shapes("uavs", Marker.SPHERE_LIST, size, positions[in_mesh], CLUSTERS[0], colours=colours),
            _Shapes("lost", Marker.CUBE_LIST, size, positions[~sample.alive & known], COLOURS["lost"], alpha=0.5),
            _Shapes("lost_unnoticed", Marker.CUBE_LIST, size, positions[~sample.alive & ~known], COLOURS["lost"]),
            _Shapes("targets", Marker.SPHERE_LIST, size / 2, setpoints[flying], COLOURS["target"], alpha=0.7),
            _Shapes("paths", Marker.LINE_LIST, size / 10, paths, COLOURS["target"], alpha=0.7),
        ]
    )


def mesh(scenario: Scenario, sample: Sample) -> bytes:
    """Links. Each end is coloured by the SINR there of the other end's beacon, among those last sent with it."""
    rows = np.flatnonzero(sample.cluster >= 0)
    positions, ranges_m, cluster = sample.positions[rows], scenario.fleet.ranges_m[rows], sample.cluster[rows]
    pairs = links(positions, ranges_m)
    pairs = pairs[cluster[pairs[:, 0]] == cluster[pairs[:, 1]]]  # A UAV whose radio has failed is a cluster alone.
    levels_db = sinr_db(positions, ranges_m, sample.beacon_phase[rows], pairs[:, ::-1].ravel(), pairs.ravel())
    lines = _Shapes("links", Marker.LINE_LIST, _uav_size(scenario) / 8, positions[pairs], SINR_COLOURS[0])
    return _picture([lines._replace(colours=_colours(SINR_COLOURS, np.digitize(levels_db, SINR_STEPS_DB)))])


def holdings(scenario: Scenario, sample: Sample) -> bytes:
    """A bar above each UAV, filled as far as it holds the data."""
    size, in_mesh = _uav_size(scenario), sample.cluster >= 0
    share = sample.progress[in_mesh]
    foot, level, top = (sample.positions[in_mesh] + np.outer(1 + 3 * part, (0, 0, size)) for part in (0, share, 1))
    return _picture(
        [
            _Shapes("held", Marker.LINE_LIST, size / 2, np.stack((foot, level), 1)[share > 0], COLOURS["device"]),
            _Shapes("lacking", Marker.LINE_LIST, size / 2, np.stack((level, top), 1)[share < 1], COLOURS["fence"]),
        ]
    )


def tours(samples: Sequence[Sample]) -> bytes:
    """The relays as of the last sample, and the legs between the waypoints that they had in these samples."""
    now = samples[-1]
    relays = np.flatnonzero(now.alive & (now.cluster < 0))
    waypoints = np.array([sample.setpoints[relays] for sample in samples])
    legs = np.stack((waypoints[:-1], waypoints[1:]), axis=2)[(waypoints[:-1] != waypoints[1:]).any(axis=2)]
    return _picture(
        [
            _Shapes("relays", Marker.SPHERE_LIST, 2.0, now.positions[relays], COLOURS["relay"]),
            _Shapes("tours", Marker.LINE_LIST, 0.3, legs, COLOURS["relay"], alpha=0.6),
        ]
    )


def _uav_size(scenario: Scenario) -> float:
    return scenario.settings.radio.range_m / 20


def _on_ground(coordinates: Sequence[Sequence[float]]) -> Floats:
    return np.pad(np.array(coordinates, float).reshape(-1, 2), ((0, 0), (0, 1)))


def _colour(code: str, alpha: float = 1.0) -> list[float]:
    return [*(byte / 255 for byte in bytes.fromhex(code[1:])), alpha]


def _colours(codes: Sequence[str], choices: Ints) -> Singles:
    return np.array([_colour(code) for code in codes], np.float32)[choices]


def _picture(markers: Sequence[_Shapes]) -> bytes:
    cdr = Cdr()
    cdr.numbers("I", len(markers))
    for name, shape, size, points, colour, alpha, colours in markers:
        # Stamp zero means "at the latest transform", which lets an unchanged picture be sent again as it is.
        cdr.header(WORLD_FRAME)
        cdr.text(name)
        cdr.numbers("i", 0, shape, Marker.ADD if points.size else Marker.DELETE)  # Viewers warn of an empty list.
        cdr.numbers("d", 0, 0, 0, *LEVEL, size, size, size)
        cdr.numbers("f", *_colour(colour, alpha))
        cdr.numbers("i", 0, 0)  # lifetime
        cdr.numbers("?", False)  # frame_locked
        cdr.sequence(points.reshape(-1, 3).astype(np.float64))
        cdr.sequence(colours)
        _no_texture_text_or_mesh(cdr)
    return cdr.message


def _no_texture_text_or_mesh(cdr: Cdr) -> None:
    cdr.text("")  # texture_resource
    cdr.header("")  # texture
    cdr.text("")
    cdr.numbers("I", 0, 0)  # its data, and uv_coordinates
    for _ in "text", "mesh_resource", "mesh_file":
        cdr.text("")
    cdr.numbers("I", 0)  # the file's data
    cdr.numbers("?", False)  # mesh_use_embedded_materials
