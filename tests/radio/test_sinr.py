import numpy as np
import pytest

from dissemination.physics import receptions
from meshflock.dissemination.senders import channel_gains, margins, sources
from meshflock.radio.mesh_channel import MeshChannel
from meshflock.radio.sinr import decoded_sender
from meshflock.radio.traffic import Channel, Outcome, Transmission


def scene(seed):
    draws = np.random.default_rng(seed)
    ranges = draws.uniform(100, 300, 15) if seed % 2 else np.full(15, 200.0)
    return draws.uniform(0, (600, 600, 80), (15, 3)), np.sort(draws.choice(15, 1 + seed % 4, replace=False)), ranges


def as_map(source):
    return {listener: sender for listener, sender in enumerate(source.tolist()) if sender >= 0}


@pytest.mark.parametrize("seed", range(16))
def test_the_radio_and_the_planners_decode_what_the_papers_formula_does(seed):
    positions, senders, ranges = scene(seed)
    expected = receptions(positions, senders, ranges)
    assert as_map(decoded_sender(positions, senders, ranges, 0.0)) == expected
    assert as_map(sources(channel_gains(positions, ranges, 0.0), np.isin(range(15), senders))[0]) == expected


def test_what_is_decoded_under_doubt_is_decoded_wherever_the_uavs_really_are():
    promises = 0
    for seed in range(12):
        positions, senders, ranges = scene(seed)
        promised = as_map(decoded_sender(positions, senders, ranges, 20.0))
        promises += len(promised)
        for offsets in np.random.default_rng(seed).normal(size=(10, 15, 3)):
            moved = positions + 10 * offsets / np.linalg.norm(offsets, axis=1, keepdims=True)
            assert promised.items() <= receptions(moved, senders, ranges).items()
    assert promises > 20


@pytest.mark.parametrize("seed", range(4))
def test_a_margin_is_what_one_uavs_sending_adds(seed):
    positions, senders, ranges = scene(seed)
    worth = np.random.default_rng(seed).random((15, 15))

    def decoded_worth(chosen):
        return sum(worth[sender, listener] for listener, sender in receptions(positions, chosen, ranges).items())

    expected = [decoded_worth({*senders, uav}) - decoded_worth({*senders} - {uav}) for uav in range(15)]
    assert margins(worth, channel_gains(positions, ranges, 0.0), np.isin(range(15), senders)) == pytest.approx(expected)


def test_a_lone_sender_just_reaches_its_own_range_and_senders_are_deaf():
    positions = np.array([[0, 0, 0], [100, 0, 0], [0, 100.001, 0]], float)
    channel = MeshChannel(3, np.array([100.0, 50.0, 500.0]), 1, 100)

    def fates(*senders):
        sent = [Transmission(Channel.MESH, each, b"") for each in senders]
        return channel.carry(0, sent, np.array(senders), positions).fates.tolist()

    assert fates(0)[0][1:] == [Outcome.DECODED, Outcome.OUT_OF_RANGE]
    assert fates(1)[0][0] == Outcome.OUT_OF_RANGE
    first, second = fates(0, 2)
    assert (first[1], second[0], second[1]) == (Outcome.INTERFERENCE, Outcome.DEAF, Outcome.DECODED)


@pytest.mark.parametrize("sending", [3, 25, 90])
def test_every_fate_in_a_large_swarm_is_that_of_the_full_sum(sending):
    draws = np.random.default_rng(sending)
    positions, ranges = draws.uniform(0, (2200, 2200, 100), (1001, 3)), draws.uniform(100, 140, 1001)
    senders = np.sort(draws.choice(1001, sending, replace=False))
    sent = [Transmission(Channel.MESH, each, b"") for each in senders]
    fates = MeshChannel(1001, ranges, 1, 100).carry(0, sent, senders, positions).fates

    metres = np.linalg.norm(positions[senders, None] - positions, axis=2)
    over_noise = 10**0.1 * (ranges[senders, None] / metres.clip(1e-6)) ** 2

    def passing(heard):
        return over_noise >= 10**0.1 * (1 + (over_noise * heard).sum(axis=0) - over_noise)

    expected = np.where(passing(True), Outcome.DECODED, Outcome.INTERFERENCE)
    expected[:, senders] = Outcome.DEAF
    expected[metres > ranges[senders, None]] = Outcome.OUT_OF_RANGE
    assert (fates == expected).all()
    drowned_from_afar = passing(metres < 600) & (expected == Outcome.INTERFERENCE)
    assert sending < 10 or drowned_from_afar.any(), "the case would not notice a cut-off"
