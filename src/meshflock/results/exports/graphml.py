"""Turns the swarm's links at one instant into GraphML."""

import io

import networkx as nx
import numpy as np

from meshflock.core.errors import InputError
from meshflock.core.graph import clusters, links
from meshflock.core.motion import lengths
from meshflock.results.exports.flights import Flights
from meshflock.scenario.limits import MAX_COORDINATE_M

MOST_LINKS = 500_000


def topology_graphml(flights: Flights, at_s: float | None = None, range_m: float | None = None) -> bytes:
    """The living UAVs, without relays, at `at_s` or at the end. `range_m` replaces their own ranges."""
    at_s = flights.ends_s if at_s is None else at_s
    if not 0 <= at_s <= flights.ends_s:
        raise InputError(f"{flights.source} runs from 0 to {flights.ends_s:g} s. Choose an --at within that.")
    if not (flights.ranges_m if range_m is None else 0 < range_m <= MAX_COORDINATE_M):
        raise InputError(f"the links of {flights.source} need the radio's range. Pass --range with a positive number.")
    tracks = {
        name: track
        for name, track in flights.tracks.items()
        if at_s < flights.relay_from_s.get(name, np.inf) and (name not in flights.destroyed or at_s <= track[-1, 0])
    }
    ids = list(tracks)
    positions = np.reshape(
        [[np.interp(at_s, each[:, 0], axis) for axis in each.T[1:]] for each in tracks.values()], (-1, 3)
    )
    ranges_m = np.array([range_m or flights.ranges_m[name] for name in ids], np.float64)
    if len(pairs := links(positions, ranges_m)) > MOST_LINKS:
        raise InputError(f"the swarm has {len(pairs):,} links, and the limit is {MOST_LINKS:,}. Lower the --range.")

    columns = dict(zip("xyz", positions.T, strict=True)) | {
        "range_m": ranges_m,
        "cluster": clusters(positions, ranges_m),
    }
    if flights.origin:
        columns |= zip(("latitude", "longitude"), flights.origin.over_level_ground(positions).T, strict=False)
    graph: nx.Graph[str] = nx.Graph(t=float(at_s))
    for row, name in enumerate(ids):
        graph.add_node(name, **{key: column[row].item() for key, column in columns.items()})
    distances_m = lengths(positions[pairs[:, 0]] - positions[pairs[:, 1]]).tolist()
    edges = ((ids[a], ids[b], distance_m) for (a, b), distance_m in zip(pairs.tolist(), distances_m, strict=True))
    graph.add_weighted_edges_from(edges, "distance_m")
    nx.write_graphml(graph, file := io.BytesIO(), named_key_ids=True)
    return file.getvalue()
