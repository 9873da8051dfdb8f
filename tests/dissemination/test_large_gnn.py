import numpy as np
import pytest

from meshflock.dissemination.gnn import Learned
from meshflock.dissemination.local import SILENT, LocalTables, uav_keys

PHASES, ODDS = range(8, 168), 0.01


@pytest.mark.parametrize(("uavs", "hearing", "share_asked"), [(200, False, 1), (400, True, 1), (400, False, 1 / 8)])
def test_calm_uavs_of_a_large_swarm_ask_the_network_seldom_yet_send_as_often(uavs, hearing, share_asked):
    tables = LocalTables(range(uavs), uavs, uav_keys(0, "policy", range(uavs)), np.full(uavs, 100.0), True)
    tables.wanted[:], asked, sent = 5, [], 0

    def network(graphs):
        asked.append(len(graphs.own))
        return np.full(len(graphs.own), np.log(ODDS), np.float32)

    for phase in PHASES:
        tables.own["heard_at"] = phase * hearing
        sent += np.count_nonzero(Learned(network, False).choose(phase, tables, np.arange(uavs)) != SILENT)
    assert sum(asked) == share_asked * uavs * len(PHASES)
    assert sent == pytest.approx(ODDS * uavs * len(PHASES), rel=0.2)
