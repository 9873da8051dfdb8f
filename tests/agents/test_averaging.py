"""Averaging chunk by chunk, with frames handed over by a radio that only loses them."""

import contextlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from meshflock.agents.agent import Inputs, Outputs
from meshflock.agents.learning.averaging import Averaging
from meshflock.agents.learning.frames import CHUNK_HEAD, RelayStatus, Report, decode_waypoints, encode_waypoints
from meshflock.agents.learning.site import RelaySite
from meshflock.radio.frames import Kind, MalformedFrameError, wrap
from meshflock.radio.traffic import Heard
from meshflock.relay.mixing import mixing_weights
from meshflock.relay.rule import Rule
from relay.layouts import clusters
from sim.flying import chain, scenario

# A hub with three leaves, one of which has a neighbour of its own: degrees differ, so a bias would show.
LINKED = np.zeros((6, 6), bool)
LINKED[[0, 0, 0, 3, 4], [1, 2, 3, 4, 5]] = True
LINKED |= LINKED.T
AIR = np.array([[True, True, False, False, False, True]])


class Field:
    """Six devices, and with a mass a carrier, whose links are always up."""

    def __init__(self, rule, loss):
        devices = clusters((0, 0), (300 if rule.mass else 5, 0))
        positions = dict(zip(devices.ids, devices.positions.tolist(), strict=True))
        relay = {"devices": {"positions": positions}, "rounds": rule.rounds}
        self.site = site = RelaySite.of(scenario(chain(1), relay=relay))
        vars(site)["rule"] = rule
        self.batches = {
            nodes: Averaging(site, nodes) for nodes in (site.device_nodes, site.relays)[: 1 + bool(rule.mass)]
        }
        self.nodes = np.array([node for nodes in self.batches for node in nodes])
        self.linked = mixing_weights(LINKED, AIR[: bool(rule.mass)], rule.mass) > 0
        self.draws, self.loss, self.round = np.random.default_rng(0), loss, 0

    @property
    def models(self):
        return np.vstack([batch.learner.models for batch in self.batches.values()])

    def set_models(self, values):
        for batch, rows in zip(self.batches.values(), np.split(values, [6]), strict=False):
            batch.learner.models[:] = rows[:, None]

    def exchange(self, learn=False, extra=()):
        site, start = self.site, self.round * self.site.round_phases
        for batch in self.batches.values():
            if learn:
                batch.learner.step(self.round)
        models = self._step(start + site.models_at, [], finished=[(None, None)])
        reports = self._step(start + site.reports_at, [*models, *extra])
        self._step(start + site.round_phases, reports)
        self.round += 1

    def _step(self, phase, sent, finished=()):
        senders = [self.nodes.tolist().index(node) for node, _ in sent]
        frame, column = (
            self.linked[senders] & (self.draws.random((len(sent), len(self.nodes))) >= self.loss)
        ).nonzero()
        heard, out = Heard([content for _, content in sent], frame, self.nodes[column]), Outputs()
        for nodes, batch in self.batches.items():
            batch.step(Inputs(phase, np.zeros((0, 3)), heard.by(nodes), (), finished), out)
        return [(each.node, each.frame) for each in out.sent]


@pytest.mark.parametrize("mass", [0, 9])
def test_without_loss_frames_give_the_mixing_matrix(mass):
    field, values = Field(Rule(5, mass), loss=0), np.arange(7.0)[: 6 + bool(mass)] ** 2
    field.set_models(values)
    field.exchange()
    weights = mixing_weights(LINKED, AIR[: bool(mass)], mass)
    assert np.allclose(field.models, (values + weights @ values - weights.sum(axis=1) * values)[:, None], atol=1e-5)


@pytest.mark.parametrize("mass", [0, 9])
def test_at_30_percent_loss_the_average_is_unbiased(mass):
    trials, values = 400, np.array([10.0, 0, 0, -5, 0, 3, 1])[: 6 + bool(mass)]
    field, masses, means, whole = Field(Rule(trials, mass), loss=0.3), [1] * 6 + [mass] * bool(mass), [], 0
    for _ in range(trials):
        field.set_models(values)
        field.exchange()
        means.append(np.average(field.models.mean(axis=1), weights=masses))
        whole += np.ptp(field.models[1]) == 0
        assert values.min() <= field.models.min() <= field.models.max() <= values.max()
    error, doubt = np.mean(means) - np.average(values, weights=masses), np.std(means) / np.sqrt(trials)
    assert abs(error) < 3 * doubt < 0.05
    assert whole < trials / 4  # device 1 seldom got a model whole, or not at all


def test_at_30_percent_loss_the_drift_correction_stays_bounded():
    rule, sizes, scores = Rule(400, gain=0.3, momentum=0.5), {}, {}
    for loss in 0.0, 0.3:
        field, sizes[loss] = Field(rule, loss), []
        learner = field.batches[field.site.device_nodes].learner
        for number in range(rule.rounds):
            field.exchange(learn=True)
            sizes[loss].append(np.linalg.norm(learner.drifts) / rule.pace(number))
        scores[loss] = field.site.task.accuracy(field.models).worst_device
    assert max(sizes[0.3]) < 1.5 * max(sizes[0.0])
    assert max(sizes[0.3][200:]) < max(sizes[0.3][:200])
    assert scores[0.3] > scores[0.0] - 0.05


def test_a_chunk_that_is_not_finite_or_not_of_this_round_is_replaced_by_the_receivers_own():
    field = Field(Rule(5), loss=0)
    hub, size = field.nodes[0], field.site.chunk_size
    field.set_models(np.array([4.0, 0, 0, 0, 0, 0]))
    chunks = (0, 0, np.nan), (3, 1, 100.0), (0, 999, 100.0)
    bodies = [CHUNK_HEAD.pack(number, index) + np.full(size, value, "<f4").tobytes() for number, index, value in chunks]
    field.exchange(extra=[(hub, b"noise"), *((hub, wrap(Kind.MODEL, hub, body)) for body in [*bodies, b""])])
    assert (field.models[1, :size] == 0).all()
    assert (field.models[1, size:] == 1).all()


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.binary(max_size=40))
def test_any_body_is_read_whole_or_refused(body):
    with contextlib.suppress(MalformedFrameError):
        assert Report.decode(body, 23, 2**16).encode() == body
    with contextlib.suppress(MalformedFrameError):
        assert encode_waypoints(decode_waypoints(body)) == body
    with contextlib.suppress(MalformedFrameError):
        assert RelayStatus.decode(body).encode()[:-1] == body[:-1]
