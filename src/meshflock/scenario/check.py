"""Says what any of a user's files holds, without flying it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from meshflock.core.arrays import Floats, Ints
from meshflock.core.errors import InputError
from meshflock.core.graph import clusters, spanning_tree
from meshflock.scenario.airspace import ON_GROUND_M
from meshflock.scenario.contents import Contents, Place
from meshflock.scenario.formation import DEFAULT_RANGE_M, Formation, id_as_json
from meshflock.scenario.geodesy import Frame
from meshflock.scenario.limits import MAX_COORDINATE_M
from meshflock.scenario.load import read_scenario
from meshflock.scenario.placing import Placer, rows_named
from meshflock.scenario.readers import read_any, read_file
from meshflock.scenario.robustness import weakest_cut
from meshflock.scenario.scenario import Scenario, Zones


class Overview(NamedTuple):
    """What a scenario adds to its formation."""

    name: str
    range_m: float
    clusters: int
    files: int
    """A file with several holders counts once."""
    strikes: int
    devices: int


@dataclass(frozen=True, eq=False)
class Layout:
    """What a file holds, in metres."""

    kind: str
    formation: Formation
    """Ids and positions in file order, before any take-off. It is empty for a file with no vehicles or devices."""
    ranges_m: Floats
    origin: Frame | None
    zones: Zones
    route: Floats
    """A height is NaN where the file gives none that can be used."""
    warnings: tuple[str, ...]
    resolved: Scenario | None


@dataclass(frozen=True, eq=False)
class Checked(Layout):
    least_spacing_m: float | None
    """None for a single point."""
    connecting_range_m: float
    """The smallest range at which the points form one cluster."""
    clusters: Ints
    """Each point's."""
    weakest: list[str] | None
    """A least set of ids whose loss splits the rest: empty if it is split already, None if none was found."""
    outside_fence: list[str]
    in_no_fly: list[str]

    @property
    def fence(self) -> tuple[tuple[float, float], ...] | None:
        return self.zones.fence

    @property
    def cluster_count(self) -> int:
        return int(self.clusters.max(initial=-1)) + 1

    @property
    def scenario(self) -> Overview | None:
        if not (scenario := self.resolved):
            return None
        files, devices = len({file.name for file in scenario.files}), len(scenario.devices or ())
        range_m = scenario.settings.radio.range_m
        return Overview(scenario.name, range_m, self.cluster_count, files, len(scenario.strikes), devices)

    def as_json(self) -> dict[str, Any]:
        has_points = bool(self.formation)
        route = [[x, y, None if math.isnan(z) else z] for x, y, z in self.route.tolist()]
        positions = dict(zip(self.formation.ids, self.formation.positions.tolist(), strict=True))
        return {
            "kind": self.kind,
            "positions": positions or {str(number): waypoint for number, waypoint in enumerate(route, 1)},
            "fence": None if self.fence is None else [list(corner) for corner in self.fence],
            "no_fly": [[list(corner) for corner in zone] for zone in self.zones.no_fly],
            "route": route,
            "origin": self.origin and self.origin._asdict(),
            "least_spacing_m": self.least_spacing_m,
            "connecting_range_m": self.connecting_range_m,
            "range_m": float(self.ranges_m.min()) if has_points else None,
            "connected": self.cluster_count == 1 if has_points else None,
            "clusters": self.cluster_count,
            "losses_to_split": None if self.weakest is None else len(self.weakest),
            "weakest": self.weakest and [id_as_json(name) for name in self.weakest],
            "inside_fence": not self.outside_fence if self.fence and has_points else None,
            "outside_fence": [id_as_json(name) for name in self.outside_fence],
            "in_no_fly": [id_as_json(name) for name in self.in_no_fly],
            "warnings": list(self.warnings),
            "scenario": self.scenario and self.scenario._asdict(),
        }


def check(path: Path | str, range_m: float | None = None, fence: Path | str | None = None) -> Checked:
    """Read and validate the file. Raises InputError for anything wrong with it. No code that it names is run.

    `range_m` replaces the radio's range, and `fence` is a file of zones to hold a formation against.
    """
    layout = read_layout(Path(path), range_m, None if fence is None else Path(fence))
    ids, positions = np.array(layout.formation.ids, object), layout.formation.positions
    _, lengths = spanning_tree(positions)
    labels = clusters(positions, layout.ranges_m)
    cut = None if not len(ids) else np.zeros(0, np.int64) if labels.any() else weakest_cut(positions, layout.ranges_m)
    outside = barred = np.zeros(len(ids), np.bool_)
    if any(layout.zones):
        from meshflock.scenario.zones import trespassers  # Most files have none, and are checked without Shapely.

        outside, barred = trespassers(layout.zones, positions)
    return Checked(
        **vars(layout),
        least_spacing_m=float(lengths.min()) if len(lengths) else None,
        connecting_range_m=float(lengths.max(initial=0.0)),
        clusters=labels,
        weakest=None if cut is None else list(ids[cut]),
        outside_fence=list(ids[outside]),
        in_no_fly=list(ids[barred]),
    )


def read_layout(path: Path, range_m: float | None = None, fence: Path | None = None) -> Layout:
    if range_m is not None and not 0 < range_m <= MAX_COORDINATE_M:
        raise InputError(
            f"the range must be a positive number of metres, up to {MAX_COORDINATE_M:,.0f}, not {range_m}."
        )
    if isinstance(read := read_any(path), Contents):
        layout = _of_file(read, read_file(fence) if fence else None)
    elif fence:
        raise InputError(f"{path} is a scenario, which has its own fence. Name {fence} there, as `safety.fence`.")
    else:
        layout = _of_scenario(read_scenario(read))
    return layout if range_m is None else replace(layout, ranges_m=np.full(len(layout.formation), float(range_m)))


def _of_scenario(scenario: Scenario) -> Layout:
    route, origin = scenario.settings.swarm.route, Frame.at(scenario.origin) if scenario.origin else None
    waypoints = np.array(route.waypoints if route else ()).reshape(-1, 3)
    zones, warnings = scenario.drawn_zones, scenario.settings.warnings
    return Layout(
        "a scenario", scenario.formation, scenario.fleet.ranges_m, origin, zones, waypoints, warnings, scenario
    )


def _of_file(file: Contents, fence: Contents | None) -> Layout:
    if not (file.has_points or file.routes or file.areas or file.home):
        raise InputError(" ".join([f"{file.source} holds no positions, route or fence. Add some.", *file.not_flown]))
    placer = Placer([file, fence] if fence else [file])
    formation = placer.points(file) if file.has_points else Formation((), np.zeros((0, 3)), file.source)
    placer.require_above(
        list(file.marks.values()), formation.positions[: len(file.marks), 2], -ON_GROUND_M, "Correct it."
    )
    route, zones = np.zeros((0, 3)), Zones()
    if file.routes:
        route = placer.route(file)
        cure = "If it is meant as a height above home, save the mission so, or fly it level with `route.height_m`."
        placer.require_above(file.routes[0], route[:, 2], 0.0, cure)
    else:
        placer.warnings += file.not_flown
    if fence and not fence.areas:
        raise InputError(f"{fence.source} has no fence and no no-fly zone. Draw one, or leave out --fence.")
    if (fence or file).areas:
        from meshflock.scenario.areas import zones_in

        zones = zones_in(fence or file, placer, True, formation.positions[0, :2] if formation else np.zeros(2))
        if file.routes:
            placer.warnings += _trespasses(file.routes[0], route, zones)
    origin, ranges_m = placer.anchor and placer.frame, np.full(len(formation), DEFAULT_RANGE_M)
    return Layout(file.kind, formation, ranges_m, origin, zones, route, (*placer.warnings, *file.left_out), None)


def _trespasses(places: list[Place], route: Floats, zones: Zones) -> Iterator[str]:
    from meshflock.scenario.zones import trespassers

    for where, rows in zip(("outside the fence", "inside a no-fly zone"), trespassers(zones, route), strict=True):
        if rows.any():
            yield f"{rows_named(list(compress(places, rows)))}: the route is {where} here."
