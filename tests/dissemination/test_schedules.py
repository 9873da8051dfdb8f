import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

from dissemination.physics import receptions
from meshflock.dissemination.colouring import colouring
from meshflock.dissemination.episodes import Case, Episodes
from meshflock.dissemination.gossip import gossip
from meshflock.dissemination.policies import from_snapshot
from meshflock.dissemination.policy import Knowledge
from meshflock.dissemination.schedule import Layout
from meshflock.dissemination.senders import channel_gains
from meshflock.dissemination.shortening import shortened
from meshflock.training.dissemination.cases import paper_case


@pytest.mark.parametrize("seed", range(4))
def test_a_colouring_gives_all_one_turn_and_keeps_every_cluster_whole(seed):
    draws = np.random.default_rng(seed)
    positions, ranges, doubt = draws.uniform(0, (900, 900, 50), (60, 3)), draws.uniform(130, 260, 60), 4.0 * seed
    schedule = colouring(Layout(np.arange(60), positions, ranges, doubt))
    assert sorted(np.concatenate([turn.senders for turn in schedule.turns])) == list(range(60))
    assert schedule.period < 60
    promised = np.zeros((60, 60), bool)
    for senders, speakers, listeners in schedule.turns:
        assert set(zip(listeners, speakers, strict=True)) <= receptions(positions, senders, ranges).items()
        promised[speakers, listeners] = True
    usable = np.linalg.norm(positions[:, None] - positions, axis=2) + doubt <= np.minimum.outer(ranges, ranges)
    assert connected_components(promised & promised.T)[0] == connected_components(usable)[0]


@pytest.mark.parametrize("uavs", [20, 70])
def test_a_shortened_schedule_still_joins_every_pair(uavs):
    positions = paper_case("test", 0, uavs, 1).positions
    gains = channel_gains(positions, np.full(uavs, 250.0), 0.0)
    greedy = gossip(gains)
    short, has = shortened(gains, greedy), np.eye(uavs, dtype=bool)
    for sending in short:
        for listener, sender in receptions(positions, np.flatnonzero(sending), 250.0).items():
            has[listener] |= has[sender]
    assert has.all()
    assert len(short) < 0.85 * len(greedy)


@pytest.mark.parametrize("holders", [[0, 60, 120, 180, 240], [299] * 5])
def test_a_large_swarms_search_beats_its_colouring(holders):
    positions = paper_case("test", 0, 300, 1).positions
    layout, phases = Layout(np.arange(300), positions, np.full(300, 250.0)), []
    for schedule in from_snapshot(Knowledge(300, layout, packets=5)), colouring(layout):
        episodes = Episodes([Case(positions, np.array(holders), 250.0, 0)], "coded", told_rows=0)
        while episodes.running[0]:
            episodes.follow(schedule)
        assert episodes.load.decoded().all()
        phases.append(episodes.phases[0])
    assert phases[0] < 0.75 * phases[1]
