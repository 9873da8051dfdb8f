"""One run of relay-aided learning in the paper's setting: rounds, with no frames, airtime or other UAVs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from meshflock.core import plugins
from meshflock.core.arrays import Floats
from meshflock.core.errors import InputError
from meshflock.core.motion import towards
from meshflock.radio.learning_links import LearningLinks
from meshflock.relay import data, dsgd, network
from meshflock.relay.planners import Planner
from meshflock.scenario.formation import Formation, id_as_json
from meshflock.scenario.limits import MAX_DEVICES

ALTITUDE_M = 10.0
MOST_ROUNDS = 100_000


@dataclass(frozen=True, eq=False)
class Learning:
    track: Floats
    """The relay's position in each round."""
    accuracy: float
    """Of the mean of the devices' models, on the test images, from 0 to 1."""
    worst_device_accuracy: float
    planner: str
    groups: list[list[str]]
    """Devices that exchanged models, directly or through others. One group means that all learned together."""

    def as_json(self) -> dict[str, Any]:
        groups = [[id_as_json(name) for name in group] for group in self.groups]
        return {**vars(self), "track": self.track.tolist(), "groups": groups}


def _fly(planner: Planner, start: Floats, rounds: int, speed: float) -> Floats:
    track, told = [start], 0
    while len(track) < rounds:
        waypoint = planner.waypoints(np.array(track[told:]))[0]
        told = len(track)
        while len(track) < rounds and (track[-1] != waypoint).any():
            track.append(towards(track[-1], waypoint, speed))
        # The round of arrival is the first of the dwell.
        track += [waypoint] * (planner.dwell - (len(track) > told))
    return np.array(track[:rounds])


def relay(
    devices: Formation,
    *,
    walls: Sequence[Sequence[float]] = (),
    rounds: int = 200,
    speed_m_per_round: float = 5.0,
    planner: str = "fair",
    seed: int = 0,
) -> Learning:
    """Fly a relay from above the devices' barycentre while they learn to read digits by decentralized SGD.

    A wall is (x1, y1, x2, y2) and cuts the ground links that cross it. Raises InputError for bad input.
    """
    if not 1 <= rounds <= MOST_ROUNDS:
        raise InputError(f"the rounds must be from 1 to {MOST_ROUNDS:,}, not {rounds}.")
    if not 0 < speed_m_per_round < math.inf:
        raise InputError(f"the speed must be a positive number of metres a round, not {speed_m_per_round}.")
    if len(devices) > MAX_DEVICES:
        raise InputError(f"{devices.source} has {len(devices):,} devices, and the limit is {MAX_DEVICES:,}.")
    for wall in walls:
        if len(wall) != 4 or not np.isfinite(wall).all():
            raise InputError(f"a wall is four finite numbers, x1,y1,x2,y2, not {','.join(map(str, wall))}.")
    links = LearningLinks(devices.positions, walls)
    start = devices.positions.mean(axis=0) + np.array([0.0, 0.0, ALTITUDE_M])
    track = _fly(plugins.load("relay_planners", planner)(links, start[2]), start, rounds, speed_m_per_round)

    models, local = network.first_models(len(devices), seed), data.local_examples(range(len(devices)), seed)
    ever_linked = np.zeros((len(devices),) * 2, np.bool_)
    for number, position in enumerate(track):
        up = links.draw(seed, number, position)
        linked = up[:-1, :-1] | np.outer(up[-1, :-1], up[-1, :-1])  # eqs. 7 and 8
        np.fill_diagonal(linked, False)
        ever_linked |= linked
        degree, models = linked.sum(axis=1), dsgd.local_step(models, local, number)
        models = dsgd.mix_models(
            models, models, linked[..., None], np.maximum.outer(degree, degree), network.PARAMETERS
        )
    groups = [[devices.ids[row] for row in group] for group in dsgd.groups(ever_linked)]
    return Learning(track, *network.accuracy(models, data.held_out()), planner, groups)
