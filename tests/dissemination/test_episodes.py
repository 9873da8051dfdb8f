"""The paper's protocol: tables, answers, eavesdropping and movement."""

import numpy as np
import pytest

from meshflock.dissemination.episodes import SLOT_S, Case, Episodes
from meshflock.dissemination.gnn import Learned, broadcasting
from meshflock.dissemination.local import ANYONE, LONG_AGO, SILENT, TABLE_ROWS
from meshflock.dissemination.observation import observe
from meshflock.dissemination.policy import Knowledge
from meshflock.training.dissemination.cases import paper_case

# 0 and 2 are just out of each other's range.
LINE = Case(np.array([[0, 0, 9], [60, 0, 9], [120, 0, 9]], float), np.array([0, 0, 2]), 100.0, 0)


def send(episodes, sender, addressee=ANYONE):
    episodes.step(np.array([sender]), np.array([addressee]))


def table(episodes, uav):
    tables = episodes.tables
    return {
        int(row["uav"]): (row, tables.notes[uav, k])
        for k, row in enumerate(tables.rows[uav, : tables.own["rows"][uav]])
    }


def test_rows_travel_with_their_time_holdings_and_way_and_the_newer_is_kept():
    episodes = Episodes([LINE], "bundle")
    send(episodes, 0)
    assert set(table(episodes, 2)) == {2}
    send(episodes, 1)
    (relayed, note), (direct, direct_note) = table(episodes, 2)[0], table(episodes, 2)[1]
    assert [relayed[name] for name in ("seen", "held", "sketch", "parent", "x")] == [0, 2, 0b011, 1, 0]
    assert [direct[name] for name in ("seen", "parent", "x")] == [1, 2, 6000]
    assert (note["linked"], direct_note["linked"]) == (LONG_AGO, 1)
    send(episodes, 0)
    send(episodes, 2)
    assert table(episodes, 1)[0][0]["seen"] == 2
    assert observe(episodes.tables, 4, np.array([2])).parents.tolist() == [0, 1]


def test_all_in_range_eavesdrop_but_only_the_addressee_answers():
    episodes = Episodes([LINE._replace(holders=np.array([1]))], "bundle")
    send(episodes, 1, 2)
    assert episodes.load.held.tolist() == [1, 1, 1]
    assert episodes.tables.answers(1, np.arange(3)).tolist() == [SILENT, SILENT, 1]


@pytest.mark.parametrize(("payload", "held"), [("bundle", 2), ("coded", 1)])
def test_a_frame_carries_everything_or_one_packet(payload, held):
    episodes = Episodes([LINE], payload)
    send(episodes, 0)
    assert episodes.load.held[1] == held


def test_a_full_table_keeps_the_nearest_and_the_last_heard():
    positions = np.column_stack((np.arange(40.0), np.zeros((40, 2))))
    episodes = Episodes([Case(positions, np.array([0]), 100.0, 0)], "bundle")
    for sender in [*range(39, 0, -1), 30]:
        send(episodes, sender)
    assert set(table(episodes, 0)) == {*range(TABLE_ROWS - 1), 30}


def test_uavs_move_at_their_speed_inside_their_area():
    case = paper_case("test", 0, 10, 1)
    episodes, low, high = Episodes([case], "bundle", 30.0), case.positions.min(axis=0), case.positions.max(axis=0)
    for _ in range(200):
        before = episodes.positions.copy()
        for _ in range(2):
            send(episodes, 0, SILENT)
        assert np.linalg.norm(episodes.positions - before, axis=2) == pytest.approx(30 * SLOT_S)
        assert ((low <= episodes.positions) & (episodes.positions <= high)).all()


def test_an_episode_goes_alike_alone_and_in_a_batch():
    cases, policy = [paper_case("test", number, 12, 3) for number in range(3)], broadcasting(Knowledge(12))

    def phases(some):
        episodes = Episodes(some, "coded", 3.0)
        while episodes.running.any():
            episodes.follow(policy)
        return episodes.phases.tolist()

    assert phases(cases) == [phases([case])[0] for case in cases]


def test_a_network_that_never_sends_cannot_stall_an_episode():
    mute = Learned(lambda graphs: np.full(len(graphs.own), -99, np.float32), addresses=False)
    episodes = Episodes([LINE], "coded")
    for _ in range(400):
        episodes.follow(mute)
    assert episodes.load.decoded().all()
