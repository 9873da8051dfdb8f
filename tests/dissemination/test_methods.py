"""Policies in each of their forms, and their weights."""

import pickle
import sys
from pathlib import Path

import numpy as np
import pytest

from meshflock.core.errors import InputError
from meshflock.dissemination.api import disseminate
from meshflock.dissemination.episodes import Episodes
from meshflock.dissemination.gnn import SHIPPED, broadcasting
from meshflock.dissemination.methods import maker_named
from meshflock.dissemination.observation import Padded, observe
from meshflock.dissemination.policy import Knowledge
from meshflock.scenario.formation import Formation
from meshflock.training.dissemination.cases import paper_case
from sim.flying import chain, files, fly, scenario

LINE = Formation(("a", "b", "c"), np.array([[0.0, 0, 30], [80.25, 0, 30], [160, 0, 31]]))
SINGLE = """
shown = []

class InTurn:
    def sends(self, observation):
        shown.append(observation)
        return observation.phase % 3 == observation.me.row

class Counting:
    asked = 0

    def sends(self, observation):
        self.asked += 1
        return observation.draw < (0.5 if self.asked % 3 else 0.1)
"""


def test_a_plain_class_sees_only_what_its_uav_has_heard(install):
    install("policies", SINGLE, mine="InTurn")
    assert disseminate(LINE, ["a"], 100, start="cold", method="mine").phases == [["a"], ["b"]]
    first, _, _, sender, hearer, distant = sys.modules["outsider"].shown
    assert (first.me.held, first.wanted, first.range_m, first.since_sending, first.known.layout) == (
        1,
        1,
        100,
        None,
        None,
    )
    assert (sender.since_sending, sender.since_hearing, hearer.since_hearing, hearer.since_gaining) == (1, None, 1, 0)
    assert hearer.me == (1, (80.25, 0, 30), (0, 0, 0), 1, 1, 0)
    assert hearer.neighbours == ((0, (0, 0, 30), (0, 0, 0), 1, 1, 1),)
    assert sender.neighbours == distant.neighbours == ()
    assert len({each.draw for each in (first, sender, hearer)}) == 3


def test_a_plain_class_with_a_memory_flies_alike_in_any_batch(install, tmp_path):
    install("policies", SINGLE, mine="Counting")
    mission = scenario(chain(4), disseminate=files(tmp_path, 0, 3, size=20_000) | {"method": "mine"})
    together, apart = (fly(mission, batches).summary for batches in (1, 4))
    assert together.ok
    assert together == apart
    assert "'mine'" in str(together.disseminate)


@pytest.mark.parametrize("name", SHIPPED)
def test_weights_choose_their_own_protocol(name):
    given, usual = (disseminate(LINE, ["a", "c"], 100, method=name, weights=each) for each in (SHIPPED[name], None))
    assert given == usual
    with pytest.raises(InputError, match=f"weights for the method '{name}', not 'turns'"):
        maker_named("turns", SHIPPED[name])


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_file_that_is_no_policy_is_refused_and_never_run(tmp_path):
    whole, healing = SHIPPED["gnn"].read_bytes(), SHIPPED["gnn"].parents[1] / "addiff-gt" / "network.onnx"
    for name, content in {
        "pickled": pickle.dumps(Touches(tmp_path / "ran")),
        "cut": whole[:9999],
        "empty": b"",
    }.items():
        (tmp_path / name).write_bytes(content)
    for path in *tmp_path.iterdir(), tmp_path, tmp_path / "absent", healing, SHIPPED["gnn"].with_suffix(".safetensors"):
        with pytest.raises(InputError, match=rf"cannot use .*{path.name}: .+ Give a policy\.onnx"):
            maker_named("gnn", path)
    assert not (tmp_path / "ran").exists()


def test_padded_tables_keep_each_rows_place_in_its_tree():
    episodes = Episodes([paper_case("test", 0, 30, 5)], "coded")
    for _ in range(30):
        episodes.follow(broadcasting(Knowledge(30)))
    padded = Padded.of(observe(episodes.tables, 30, np.arange(30)))
    assert padded.parents.max() > 1
    for uav in range(30):
        alone = observe(episodes.tables, 30, np.array([uav]))
        assert padded.parents[uav, padded.present[uav]].tolist() == alone.parents.tolist()
        assert padded.rows[uav, padded.present[uav]] == pytest.approx(alone.others)
    assert not padded.rows[~padded.present].any()
