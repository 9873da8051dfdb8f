"""Judges what a file holds, without flying it: whether the swarm is connected, and inside the fence."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from meshflock.core.arrays import Ints
from meshflock.core.graph import clusters, spanning_tree
from meshflock.scenario.formation import id_as_json
from meshflock.scenario.layout import Layout, read_layout
from meshflock.scenario.robustness import weakest_cut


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
