"""The default planner: a closed loop, with a place for each round, chosen for how fast it mixes the devices' models."""

import itertools

import numpy as np
from scipy.optimize import minimize

from meshflock.core.arrays import Floats
from meshflock.core.motion import lengths
from meshflock.relay.forecast import MOST_CELLS, Forecast
from meshflock.relay.routes import circling, from_nearest, keeping_right, lap_m, legs
from meshflock.relay.site import SHORT_DWELL, Site

_LONGEST_REFINED_LAP = 60
_LAP_SHARES = 0.45, 0.7, 0.85, 1.0, 1.2, 1.5
_SIDES = np.array([(1, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0)])
_WORTHWHILE = 1.005
_RATE_FLOOR = 0.003
_LANE = 0.6
_CHORD_ROOM = 1.17
"""Places keep this many radii from an obstacle, so that the legs between them keep one."""


def _paced(stops: Floats, rounds: int, metres_a_round: float) -> Floats:
    """A place for each round of a lap, with the time that flying leaves over shared among the stops."""
    flying = lengths(legs(stops)) / metres_a_round
    waiting = np.full(len(stops), max((rounds - flying.sum()) / len(stops), 1e-6))
    times = np.append(0, np.column_stack((waiting, flying)).cumsum())
    corners = np.vstack((stops.repeat(2, axis=0), stops[0]))
    return np.column_stack([np.interp(np.arange(rounds) * times[-1] / rounds, times, axis) for axis in corners.T])


def _refined(site: Site, forecast: Forecast, loop: Floats) -> tuple[float, Floats]:
    """Move every place at once up the slope of the mixing rate, within the speed limit and clear of obstacles."""
    step, reach, obstacles = legs(np.eye(len(loop))), site.metres_a_round, site.obstacles

    def cost(flat: Floats) -> tuple[float, Floats]:
        # On a log scale, so that one tolerance suits fast and slow sites.
        rate, slope = forecast.rate(flat.reshape(-1, 2))
        return -100 * np.log(rate + _RATE_FLOOR), -100 * slope.ravel() / (rate + _RATE_FLOOR)

    def room(flat: Floats) -> Floats:
        places = flat.reshape(-1, 2)
        clearances = np.linalg.norm(obstacles.offsets(places), axis=2) - _CHORD_ROOM * obstacles.radius_m
        return np.append(reach**2 - ((step @ places) ** 2).sum(axis=1), clearances)

    def room_slope(flat: Floats) -> Floats:
        places = flat.reshape(-1, 2)
        away = obstacles.offsets(places)
        away /= np.maximum(np.linalg.norm(away, axis=2, keepdims=True), 1e-9)
        by_speed = -2 * step[:, :, None] * (step @ places)[:, None]
        by_obstacle = np.eye(len(loop))[:, None, :, None] * away[:, :, None]
        return np.vstack((by_speed.reshape(-1, flat.size), by_obstacle.reshape(-1, flat.size)))

    limits, options = {"type": "ineq", "fun": room, "jac": room_slope}, {"maxiter": 60, "ftol": 0.01}
    found = minimize(cost, loop[:, :2].ravel(), jac=True, method="SLSQP", constraints=limits, options=options)
    loop = site.above(found.x.reshape(-1, 2))
    # The solver may end a little over the limit, and a relay would then spend a round on the remainder.
    centre = loop.mean(axis=0)
    loop = site.above(centre + (loop - centre) * reach / lengths(legs(loop)).max(initial=reach))
    return forecast.rate(loop)[0], loop


def best_loop(site: Site, stops: Floats, linked: Floats) -> Floats:
    """Refine laps of several lengths through the stops. A longer lap has to be clearly better than a shorter one."""
    forecast, usual = Forecast(site, linked), site.lap_rounds(stops, SHORT_DWELL)
    best_rate, best = -np.inf, stops
    laps = sorted({1, *(max(round(usual * share), 1) for share in _LAP_SHARES)})
    # The solver does not carry a place across an obstacle, so a loop is also begun on each side.
    shifts = site.obstacles.radius_m * _SIDES if len(site.obstacles.starts) else np.zeros((1, 3))
    for rounds, shift in itertools.product(laps, shifts):
        rate, loop = _refined(site, forecast, _paced(stops + shift, rounds, site.metres_a_round))
        if rate > best_rate * _WORTHWHILE:
            best_rate, best = rate, loop
    return best


def _relaying_loops(site: Site, relays: int) -> list[Floats]:
    """Each relay takes a stretch of the stops, then in turn refines its loop given the links that the others add."""
    stops = site.stops
    cuts = (np.array_split(np.roll(stops, first, axis=0), min(relays, len(stops))) for first in range(len(stops)))
    stretches = min(cuts, key=lambda cut: max(map(lap_m, cut)))
    shares = [stretches[relay % len(stretches)] for relay in range(relays)]
    loops = [share.repeat(SHORT_DWELL, axis=0) for share in shares]
    if not 0 < len(site.reachable) <= MOST_CELLS // 2:
        return loops
    for relay, share in enumerate(shares):
        if site.lap_rounds(share, SHORT_DWELL) <= _LONGEST_REFINED_LAP:
            apart = 1 - site.links.ground_chance
            for loop in loops[:relay] + loops[relay + 1 :]:
                apart = apart * sum(site.unrelayed(place[None]) for place in loop) / len(loop)
            loops[relay] = best_loop(site, share, 1 - apart)
    return loops


def tour(site: Site, starts: Floats, rounds: int) -> Floats:
    """Where a model has to be carried, all relays fly one loop over the groups, spread along it."""
    if site.spannable:
        loops = list(map(from_nearest, _relaying_loops(site, len(starts)), starts))
    else:
        stops = from_nearest(site.stops, starts[0])
        firsts = np.arange(len(starts)) * len(stops) // len(starts)
        aside_m = _LANE * site.obstacles.radius_m if len(starts) > 1 else 0.0
        loops = [keeping_right(np.roll(stops, -first, axis=0), SHORT_DWELL, aside_m) for first in firsts]
    return circling(starts, loops, site.metres_a_round, rounds)
