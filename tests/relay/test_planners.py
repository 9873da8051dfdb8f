import itertools
from dataclasses import replace

import numpy as np
import pytest
import shapely

from meshflock.core import plugins
from meshflock.experiments.relay.layouts import like_the_paper, town
from meshflock.relay import paper
from meshflock.relay.detours import Detours
from meshflock.relay.forecast import Forecast
from meshflock.relay.mixing import mixing_rate
from meshflock.relay.routes import lap_m, shortest_loop
from meshflock.relay.site import Obstacles
from meshflock.relay.trial import fly
from relay.layouts import PAPER_LIKE, clusters, formation, site_of

AWKWARD = {
    "paper": PAPER_LIKE.devices,
    "one device": formation([(3, 4, 0)]),
    "on one spot": formation([(1, 1, 0)] * 3),
    "in a line": formation([(8 * k, 0, 0) for k in range(6)]),
    "far apart": formation([(0, 0, 0), (9e5, 0, 0)]),
    "out of reach": formation([(0, 0, 0), (30, 0, 90)]),
}


def flown(site, planner, rounds, relays=1):
    return fly(site, planner, np.tile(site.above(site.links.devices.mean(axis=0)), (relays, 1)), rounds)


@pytest.mark.parametrize("planner", plugins.names("relay_planners"))
def test_every_planner_starts_above_the_barycentre_and_keeps_its_height_and_speed(planner):
    for (name, devices), (speed, relays) in zip(AWKWARD.items(), itertools.cycle([(3.0, 2), (0.7, 1)])):
        site = site_of(devices, speed=speed)
        track = flown(site, planner, 45, relays)
        assert track.shape == (45, relays, 3), name
        assert track[0, 0, :2] == pytest.approx(devices.positions[:, :2].mean(axis=0)), name
        assert (track[..., 2] == site.height_m).all(), name
        assert np.linalg.norm(np.diff(track, axis=0), axis=2).max() <= speed * (1 + 1e-9), name


def test_gradient_ascent_finds_what_a_search_of_the_whole_grid_does():
    site, draws = site_of(*PAPER_LIKE), np.random.default_rng(0)
    grid = site.air_chance(np.stack(np.meshgrid(np.arange(61.0), np.arange(31.0)), -1).reshape(-1, 2))
    for _ in range(4):
        worth = np.triu(draws.random((23, 23)) * (site.links.ground_chance < 0.5), 1)
        worth += worth.T
        found = site.air_chance(paper.best_place(site, worth, draws))
        assert found @ worth @ found > 0.99 * ((grid @ worth) * grid).sum(axis=1).max()


def test_restarts_are_uniform_in_the_convex_hull():
    corners = np.array([(0, 0), (9, 0), (9, 1), (0, 6), (2, 2)], float)
    places, hull = paper.in_convex_hull(corners, 5000, np.random.default_rng(0)), shapely.Polygon(corners[:4])
    assert shapely.contains_xy(hull.buffer(0.002), places).all()
    assert places.mean(axis=0) == pytest.approx(hull.centroid.coords[0], abs=0.1)


@pytest.mark.parametrize("planner", ["paper", "midpoints"])
def test_the_papers_moving_planners_stay_twenty_rounds(planner):
    track = flown(site_of(*PAPER_LIKE), planner, 120)[:, 0]
    stays = [len(list(same)) for _, same in itertools.groupby(map(tuple, track))]
    assert {stay for stay in stays[:-1] if stay > 1} == {20}


def test_the_tour_mixes_where_eq_18_abandons_a_group_and_faster_where_it_does_not():
    rates = []
    for seed in range(1002, 1004):
        site = site_of(*like_the_paper(seed))
        rates.append([mixing_rate(site.links, flown(site, planner, 300), seed) for planner in ("paper", "tour")])
    assert rates[0][1] > 3 * rates[0][0] > 0.03
    assert rates[1][0] < 0.001 < 0.04 < rates[1][1]


def test_a_second_relay_mixes_much_faster():
    site = site_of(*like_the_paper(1008))
    one, two = (mixing_rate(site.links, flown(site, "tour", 150, relays), 0) for relays in (1, 2))
    assert two > 1.6 * one


@pytest.mark.parametrize("layout", [PAPER_LIKE, town(40, 0)], ids=["each device", "in cells"])
def test_the_forecast_is_the_sampled_rate_and_its_slope_is_right(layout):
    site = site_of(*layout)
    forecast, loop = Forecast(site, site.links.ground_chance), site.stops.repeat(3, axis=0)
    rate, slope = forecast.rate(loop)
    assert rate == pytest.approx(mixing_rate(site.links, np.tile(loop, (40, 1))[:, None], 0), rel=0.15)
    nudge = 1e-3 * np.random.default_rng(0).normal(size=loop.shape) * (1, 1, 0)
    change = forecast.rate(loop + nudge)[0] - forecast.rate(loop - nudge)[0]
    assert change / 2 == pytest.approx((slope * nudge[:, :2]).sum(), rel=0.01)


def test_the_tour_keeps_clear_of_an_obstacle_on_its_best_place_and_still_mixes():
    obstacles = Obstacles(np.array([(8.0, 1)]), np.array([(12.0, 1)]), 5.0)
    site = replace(site_of(clusters((0, 0), (18, 0))), obstacles=obstacles)
    track = flown(site, "tour", 60)
    assert np.linalg.norm(obstacles.offsets(track[5:, 0]), axis=2).min() >= 5
    assert mixing_rate(site.links, track, 0) > 0.1


def test_a_loop_through_shuffled_points_of_a_circle_is_the_circle():
    angles = 2 * np.pi * np.random.default_rng(0).permutation(30) / 30
    loop = shortest_loop(np.column_stack((np.cos(angles), np.sin(angles), np.zeros(30))))
    assert lap_m(loop) == pytest.approx(2 * np.pi, rel=0.01)


def test_a_detour_leads_out_of_a_dead_end_by_the_shorter_side():
    pocket = [(0, -10), (10, -10), (10, 30), (0, 30), (0, 28), (8, 28), (8, -8), (0, -8)]
    detours, way, goal = Detours(None, [pocket], Obstacles()), [np.array([5.0, 0])], np.array([20.0, 0])
    while (way[-1] != goal).any() and len(way) < 9:
        way.append(detours.first_corner(way[-1], goal))
    assert np.array(way) == pytest.approx(np.array([(5, 0), (0, -8), (0, -10), (10, -10), (20, 0)]), abs=0.1)
    assert detours.nearest(np.array([9.5, 0])) == pytest.approx([10.05, 0])
