"""The paper's planner (eqs. 16 to 19), and the placements that it is compared with."""

import itertools

import numpy as np
from scipy.special import expit
from shapely import MultiPoint, get_coordinates

from meshflock.core.arrays import Floats
from meshflock.core.motion import lengths, towards
from meshflock.radio.learning_links import air_chance
from meshflock.relay.routes import circling
from meshflock.relay.site import PAPER_DWELL, Site

ACTIVITY_MEMORY = 0.98  # gamma in eq. 17, which the paper leaves open
SIGMOID_SLOPE = 1.702  # eq. 19; with the paper's minus sign it would approximate 1 - Phi
RESTARTS = 32
_ASCENT_STEPS = 30
_PROBES = np.array([(0, 0, 0), (1e-3, 0, 0), (0, 1e-3, 0)])
_MOST_CLUSTERS = 12


def in_convex_hull(points: Floats, count: int, draws: np.random.Generator) -> Floats:
    """Places drawn uniformly. The hull is widened by a hair, so that points in a line have one too."""
    corners = get_coordinates(MultiPoint(points[:, :2]).convex_hull.buffer(1e-3, quad_segs=1))
    first, second = corners[1:-1] - corners[0], corners[2:] - corners[0]
    areas = np.abs(first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0])
    triangle, shares = draws.choice(len(areas), count, p=areas / areas.sum()), draws.dirichlet(np.ones(3), count)
    return np.asarray(corners[0] + shares[:, :1] * first[triangle] + shares[:, 1:2] * second[triangle])


def best_place(site: Site, worth: Floats, draws: np.random.Generator) -> Floats:
    """Where the pairs relayed are worth most, by gradient ascent from random starts in the devices' convex hull."""
    worth = worth - np.diag(worth.diagonal())  # eq. 7's diagonal is no link

    def value_and_slope(places: Floats) -> tuple[Floats, Floats]:
        chance = air_chance(site.links.devices, places + _PROBES[:, None], lambda x: expit(SIGMOID_SLOPE * x))
        pull = chance[0] @ worth
        slope = np.zeros_like(places)
        slope[:, :2] = ((chance[1:] - chance[0]) * pull).sum(axis=2).T
        return (chance[0] * pull).sum(axis=1), slope / np.maximum(lengths(slope), 1e-300)[:, None]

    places, stride = site.above(in_convex_hull(site.links.devices, RESTARTS, draws)), np.full((RESTARTS, 1), 2.0)
    value, uphill = value_and_slope(places)
    for _ in range(_ASCENT_STEPS):
        tried = places + stride * uphill
        its_value, its_uphill = value_and_slope(tried)
        better = its_value > value
        places[better], value[better], uphill[better] = tried[better], its_value[better], its_uphill[better]
        stride *= np.where(better, 1.5, 0.4)[:, None]
    return np.asarray(places[value.argmax()])


def by_activity(site: Site, starts: Floats, rounds: int) -> Floats:
    """Eq. 18: go where pairs that have seldom been linked are most likely to be relayed, and stay for a while.

    The next waypoint is chosen on departure. A relay discounts the pairs that the others' waypoints serve.
    """
    draws, apart = np.random.default_rng(site.seed), 1 - site.links.ground_chance
    track, waypoints, stay = [starts], starts.copy(), np.zeros(len(starts), np.int64)
    activity = np.zeros_like(apart)
    while len(track) < rounds:
        activity += (1 - ACTIVITY_MEMORY) * (1 - apart * site.unrelayed(track[-1]) - activity)
        for relay in np.flatnonzero(stay == 0):
            worth = (1 - activity) * site.unrelayed(waypoints[stay > 0])
            waypoints[relay], stay[relay] = best_place(site, worth, draws), PAPER_DWELL
        track.append(towards(track[-1], waypoints, site.metres_a_round))
        stay -= (track[-1] == waypoints).all(axis=1)
    return np.array(track)


def cluster_centres(site: Site) -> Floats:
    """By k-means. The paper does not say how k is found; we take the one with the best silhouette."""
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score

    places = site.links.devices[:, :2]
    counts = range(2, min(len(np.unique(places, axis=0)), _MOST_CLUSTERS + 1))
    fits = [KMeans(count, n_init=4, random_state=site.seed % 2**32).fit(places) for count in counts]
    best = max(fits, key=lambda fit: silhouette_score(places, fit.labels_), default=None)
    return site.above(best.cluster_centers_ if best else np.unique(places, axis=0))


def cluster_midpoints(site: Site, starts: Floats, rounds: int) -> Floats:
    """Visit in turn the midpoint of each pair of clusters. Relays take different midpoints where there are enough."""
    centres = cluster_centres(site)
    middles = np.array([(one + other) / 2 for one, other in itertools.combinations(centres, 2)] or centres)
    loops = [middles[relay % len(middles) :: len(starts)].repeat(PAPER_DWELL, axis=0) for relay in range(len(starts))]
    return circling(starts, loops, site.metres_a_round, rounds)


def _hovering(site: Site, starts: Floats, places: Floats, rounds: int) -> Floats:
    return towards(starts, places, site.metres_a_round * np.arange(rounds, dtype=np.float64)[:, None])


def barycentre(site: Site, starts: Floats, rounds: int) -> Floats:
    return _hovering(site, starts, site.above(site.links.devices.mean(axis=0)), rounds)


def maximum_connectivity(site: Site, starts: Floats, rounds: int) -> Floats:
    """Eq. 20: hover where most pairs without a ground link are relayed."""
    draws, places = np.random.default_rng(site.seed), starts.copy()
    for relay in range(len(places)):
        places[relay] = best_place(site, (1 - site.links.ground_chance) * site.unrelayed(places[:relay]), draws)
    return _hovering(site, starts, places, rounds)
