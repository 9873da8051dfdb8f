import numpy as np
import pytest

from meshflock.radio.learning_channel import LearningChannel
from meshflock.radio.learning_links import LearningLinks, air_chance
from meshflock.radio.traffic import Channel, Outcome, Transmission

DEVICES = np.array([(0.0, 0, 0), (9, 0, 0), (19, 0, 0), (9, 4, 0)])


def test_links_are_up_as_often_as_the_papers_gains_pass_the_threshold():
    draws, relay, count = np.random.default_rng(0), np.array([6.0, 1, 10]), 100_000
    across, distance = np.linalg.norm((relay - DEVICES)[:, :2], axis=1), np.linalg.norm(relay - DEVICES, axis=1)
    in_sight = draws.random((count, 4)) < 1 / (1 + np.exp(-0.16 * np.degrees(np.arctan(10 / across)) + 3.8))
    gains = -30 - np.where(in_sight, 25, 30) * np.log10(distance) + draws.normal(size=(count, 4))
    assert air_chance(DEVICES, relay) == pytest.approx((gains > -60).mean(axis=0), abs=0.006)

    links = LearningLinks(DEVICES)
    gains = -30 - 30 * np.log10(9) + draws.normal(size=count)
    assert links.ground_chance[[0, 1], [1, 2]] == pytest.approx([(gains > -60).mean(), 0.5], abs=0.006)
    linked, air = map(np.array, zip(*(links.draw(1, number, relay[None]) for number in range(2000)), strict=True))
    chance = air_chance(DEVICES, relay)
    either = 1 - (1 - links.ground_chance) * (1 - np.outer(chance, chance))
    assert air.mean(axis=0)[0] == pytest.approx(chance, abs=0.04)
    assert linked.mean(axis=0) == pytest.approx(either * ~np.eye(4, dtype=bool), abs=0.04)
    assert (linked == linked.swapaxes(1, 2)).all()


@pytest.mark.parametrize(
    ("wall", "cut"),
    [((5, -1, 5, 1), [(0, 1)]), ((5, -1, 5, 3), [(0, 1), (0, 3)]), ((5, 3, 5, 9), []), ((8, 2, 10, 2), [(1, 3)])],
)
def test_a_wall_cuts_just_the_ground_links_that_cross_it(wall, cut):
    plain, walled = LearningLinks(DEVICES).ground_chance, LearningLinks(DEVICES, [wall]).ground_chance
    assert list(map(tuple, np.argwhere(np.triu(plain - walled > 0.01)))) == cut
    assert all(walled[pair] < 1e-9 for pair in cut)


def test_a_relay_links_its_own_hearers_and_not_another_relays():
    links = LearningLinks(np.array([(0.0, 0, 0), (14, 0, 0), (100, 0, 0), (114, 0, 0)]))
    linked = np.any([links.draw(0, k, np.array([(7.0, 0, 10), (107, 0, 10)]))[0] for k in range(5)], axis=0)
    assert np.argwhere(np.triu(linked)).tolist() == [[0, 1], [2, 3]]


def test_a_vehicle_joins_the_channel_by_sending_and_frames_take_their_airtime():
    channel = LearningChannel(LearningLinks(DEVICES), range(1, 2), range(3, 7), 100, 8000, seed=0)
    positions = np.array([(0.0, 0, 10), (500, 0, 10)])
    before = channel.carry(0, [Transmission(Channel.LEARNING, 3, bytes(1972))], np.array([3]), positions)
    after = channel.carry(1, [Transmission(Channel.LEARNING, 0, b"")], np.array([0]), positions)
    assert (before.phases, 0 in before.listeners, 0 in after.listeners) == (2, False, True)
    fates = dict(zip(after.listeners.tolist(), after.fates[after.row_of_frame[0]].tolist(), strict=True))
    assert (fates[3], fates[5], fates[1]) == (Outcome.DECODED, Outcome.OUT_OF_RANGE, Outcome.OUT_OF_RANGE)
