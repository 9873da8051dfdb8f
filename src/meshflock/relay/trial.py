"""The paper's setting: a planned flight and rounds of learning under it, with no frames, airtime or other UAVs."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from meshflock.core import plugins
from meshflock.core.arrays import Bools, Floats, Singles
from meshflock.core.draws import mix, stream, uniforms
from meshflock.radio.learning_links import LearningLinks
from meshflock.relay.learner import Learner
from meshflock.relay.mixing import mixing_weights
from meshflock.relay.rule import rule_for
from meshflock.relay.site import Site
from meshflock.relay.task import Task
from meshflock.relay.threads import one_thread
from meshflock.scenario.relay_defaults import ALTITUDE_M, SPEED, LearnerName

Scheme = Literal[LearnerName, "federated", "connected"]
"""A learner, or DSGD with no ground links and the UAV as server, or DSGD with every device linked to every other."""


class Method(NamedTuple):
    planner: str
    scheme: Scheme
    relays: int = 1


class Round(NamedTuple):
    """As it ends. The arrays are overwritten by the next."""

    models: Singles
    """The devices', without any that relays carry."""
    learner: Learner
    joined: Bools
    """Who has so far averaged with whom, the devices first and then the relays that carry a model."""


def fly(site: Site, planner: str, starts: Floats, rounds: int) -> Floats:
    """The positions that the named planner chooses, by round and relay."""
    plan = plugins.guarded("relay_planners", planner, plugins.load("relay_planners", planner))
    with one_thread():
        track = plan(site, starts, rounds) if len(starts) else np.zeros((rounds, 0, 3))
    return plugins.numbers("relay_planners", planner, track, (rounds, len(starts), 3))


class Trial:
    def __init__(
        self,
        positions: Floats,
        walls: Sequence[Sequence[float]],
        method: Method,
        rounds: int,
        seed: int,
        metres_a_round: float = SPEED,
        altitude_m: float = ALTITUDE_M,
    ) -> None:
        self._connected, centre = method.scheme == "connected", positions.mean(axis=0)
        links = LearningLinks(positions, walls, ground=method.scheme != "federated")
        self.site = site = Site(links, centre[2] + altitude_m, metres_a_round, seed)
        starts = np.tile(site.above(centre), (0 if self._connected else method.relays, 1))
        self.track = fly(site, method.planner, starts, rounds)
        self.rule = rule_for(site, method.planner, method.scheme, self.track)

    def learn(self, task: Task, devices: Sequence[str], stragglers: float = 0.0, staleness: int = 0) -> Iterator[Round]:
        """`stragglers` is a device's chance of skipping a round's step, and `staleness` the age of its gradients."""
        site, count, carriers = self.site, len(devices), self.track.shape[1] if self.rule.mass else 0
        learner = Learner(task, [*devices, *[None] * carriers], self.rule.for_stale_gradients(staleness))
        joined = np.full((count + carriers,) * 2, self._connected)
        earlier: deque[Singles] = deque(maxlen=staleness + 1)
        for number, relays in enumerate(self.track):
            earlier.append(learner.models.copy() if staleness else learner.models)
            straggling = uniforms(mix(stream(site.seed, "stragglers"), number), count) < stragglers
            learner.step(number, straggling, earlier[0])
            if self._connected:
                learner.models[:] = learner.models.mean(axis=0)
            else:
                linked, air = site.links.draw(site.seed, number, relays)
                weights = mixing_weights(linked, air[:carriers], self.rule.mass)
                learner.mix_among_themselves(weights)
                joined |= weights > 0
                if self.rule.gain:
                    served = np.append(air.any(axis=0), air[:carriers].any(axis=1))
                    learner.note_service(number, served, linked, learner.served_in)
            yield Round(learner.models[:count], learner, joined)
