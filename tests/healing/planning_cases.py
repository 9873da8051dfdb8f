"""Problems to plan, and an oracle that shares no code with the planner or the checker."""

import math

import networkx as nx
import numpy as np
import shapely

from meshflock.healing.problem import Problem
from meshflock.safety.checker import Rules


def distances(a, b):
    return np.linalg.norm(a[..., :, None, :] - b[..., None, :, :], axis=-1)


def link_graph(points, range_m):
    ranges = np.broadcast_to(range_m, len(points))
    return nx.from_numpy_array(distances(points, points) <= np.minimum.outer(ranges, ranges) + 1e-9)


def parts(points, range_m):
    return list(nx.connected_components(link_graph(points, range_m)))


def scattered(rng, count, side, spacing=0.0):
    """UAVs at least `spacing` apart in a box 100 m high, connected at 120 m."""
    points = np.zeros((0, 3))
    while len(points) < count:
        while len(points) < count:
            point = rng.random((1, 3)) * [side, side, 100]
            if distances(points, point).min(initial=math.inf) >= spacing:
                points = np.vstack([points, point])
        points = points[sorted(max(parts(points, 120), key=len))]
    return points


def grid(columns, rows, spacing):
    return np.array([(x * spacing, y * spacing, 1.0) for x in range(columns) for y in range(rows)])


def problem_of(points, lost, range_m=120.0, margin=0.0, separation=0.0, *, pinned=(), step=0.0, **limits):
    rows = np.arange(len(points))
    rules = Rules(separation, **{"floor_m": points[:, 2].min(), "ceiling_m": math.inf, **limits})
    return Problem(points, np.isin(rows, lost), np.isin(rows, pinned), range_m, margin, rules, step)


def assert_safe(problem, targets):
    """Fly the plan with all on time and with random late starts and stops, and watch every pair."""
    starts, rules = problem.positions, problem.rules
    legs = targets - starts
    flights = np.linalg.norm(legs, axis=1)
    movers = flights > 0
    assert not movers[problem.lost | problem.pinned].any()
    assert (targets[movers, 2] >= rules.floor_m - 1e-9).all()
    assert (targets[movers, 2] <= rules.ceiling_m + 1e-9).all()
    if problem.resolution_m:
        assert np.allclose(legs / problem.resolution_m, np.rint(legs / problem.resolution_m), rtol=0, atol=1e-6)
    for start, target in zip(starts[movers, :2], targets[movers, :2], strict=True):
        track = shapely.MultiPoint([start, target]).convex_hull
        assert not rules.fence or shapely.Polygon(rules.fence).buffer(1e-6).covers(track)
        assert not any(shapely.Polygon(zone).buffer(-1e-6).intersects(track) for zone in rules.no_fly)
    on_time = np.minimum(np.linspace(0, flights.max(), 60)[:, None] / np.where(movers, flights, 1), 1)
    anyhow = np.random.default_rng(0).uniform(-0.3, 1.3, (60, len(starts))).clip(0, 1)
    places = starts + np.vstack([on_time, anyhow])[:, :, None] * legs
    allowed = np.minimum(rules.separation_m, distances(starts[movers], starts))
    assert (distances(places[:, movers], places) >= allowed - 1e-8).all()


def assert_heals(problem, targets):
    assert_safe(problem, targets)
    goals = np.broadcast_to(problem.range_m, len(targets)) - problem.margin_m
    graph = link_graph(targets[~problem.lost], goals[~problem.lost])
    assert nx.is_biconnected(graph) if problem.two_connected else nx.is_connected(graph)
