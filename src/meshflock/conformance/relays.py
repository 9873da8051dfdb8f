"""The cases of a relay planner."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from meshflock.conformance.probes import Answer, Fault, Probe, unchanged
from meshflock.core.motion import lengths
from meshflock.radio.learning_links import LearningLinks
from meshflock.relay.site import Site
from meshflock.relay.trial import fly

_GROUPS = [(x + 2 * k, y + k * k, 0) for x, y in ((0, 0), (20, 2), (9, 19)) for k in range(3)]
# The devices, the relays and the rounds.
_CASES = {
    "3 groups of devices": (_GROUPS, 1, 30),
    "2 relays and 2 distant devices": ([(0, 0, 0), (300, 0, 1)], 2, 45),
    "1 device and 1 round": ([(3, 4, 0)], 1, 1),
}
_SLACK_M = 1e-6


def _track(name: str, devices: list[tuple[int, int, int]], relays: int, rounds: int) -> Answer:
    site = Site(LearningLinks(np.array(devices, np.float64), ()), height_m=10.0, metres_a_round=3.0)
    starts = site.above(site.links.devices.mean(axis=0) + np.arange(relays)[:, None])
    with unchanged(site=site, starts=starts, stops=site.stops):
        track = fly(site, name, starts, rounds)
    if lengths(np.diff(np.concatenate((starts[None], track)), axis=0)).max() > site.metres_a_round + _SLACK_M:
        raise Fault("flies further in a round than `site.metres_a_round`, counting from `starts`")
    if np.abs(track[..., 2] - site.height_m).max() > _SLACK_M:
        raise Fault("leaves `site.height_m`. Pass its places through `site.above`")
    return track


def probes(name: str) -> Iterator[Probe]:
    for case, given in _CASES.items():
        yield Probe(case, partial(_track, name, *given))
