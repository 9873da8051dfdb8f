import shutil

import pytest

from meshflock.agents.weights import weights_in_use
from meshflock.core.bundled import MODELS
from meshflock.core.errors import InputError
from meshflock.dissemination.gnn import SHIPPED
from meshflock.healing.addiff.planner import LIBRARY_VARIABLE
from meshflock.healing.api import heal
from meshflock.sim.mission import run
from sim.flying import chain, require_healed, scenario, tracks

CLIMBER = """
from dataclasses import dataclass
from pathlib import Path

from meshflock.healing.direct import plan

@dataclass
class Climber:
    path: Path | None = None

    def with_weights(self, path):
        return Climber(path)

    def weights(self):
        return self.path and (self.path, [self.path])

    def __call__(self, problem):
        return plan(problem) + problem.free[:, None] * [0, 0, float(self.path.read_text())]

class Learned(Climber):
    def with_weights(self, path):
        return Learned(path)

    def require_adaptation(self):
        pass

    def adapt(self, problem):
        return b"unused"

    def infer(self, problem, weights):
        return self(problem)

plain, learned = Climber(), Learned()
"""


def in_use(swarm=None, **sections):
    return weights_in_use(scenario(chain(3), swarm, **sections))


def test_bundled_weights_are_listed_only_where_they_run():
    assert in_use() == in_use({"start": "cold"}, disseminate={"method": "turns"}) == []
    assert in_use({"start": "cold"}) == [(None, SHIPPED["gnn"], [SHIPPED["gnn"]])]
    policy, planner = in_use(disseminate={"method": "gnn-paper"}, heal={"method": "addiff-gt"})
    assert policy[:2] == (("disseminate", "weights"), SHIPPED["gnn-paper"])
    assert planner[:2] == (("heal", "weights"), MODELS / "addiff-gt")
    assert sorted(each.name for each in planner.files) == ["network.onnx", "starts.safetensors"]


def test_the_key_comes_before_the_environment(tmp_path, monkeypatch):
    copy = shutil.copytree(MODELS / "addiff-gt", tmp_path / "copy")
    monkeypatch.setenv(LIBRARY_VARIABLE, str(tmp_path))
    assert in_use(heal={"method": "addiff-gt"})[0].path == tmp_path
    assert in_use(heal={"method": "addiff-gt", "weights": copy})[0].path == copy


@pytest.mark.parametrize("entry", ["plain", "learned"])
def test_a_planners_weights_reach_the_command_the_station_and_every_uav(install, tmp_path, entry):
    install("healing_planners", CLIMBER, mine=entry)
    (climb := tmp_path / "climb.txt").write_text("9")
    healing = {"method": "mine", "weights": climb}
    mission = scenario(chain(3), {"speed_m_s": 20}, heal=healing, damage=[{"at_s": 0, "lost": [1]}])
    assert weights_in_use(mission) == [(("heal", "weights"), climb, [climb])]
    require_healed(result := run(mission))
    assert tracks(result)[-1, [0, 2], 2] == pytest.approx([39, 39], abs=0.5)
    assert heal(mission.formation, [1], 120, **healing).targets["0"][2] == pytest.approx(39, abs=0.5)


def test_weights_that_cannot_be_used_are_refused_before_anything_is_written(tmp_path):
    for sections, cure in (
        ({"heal": {"weights": tmp_path}}, "'direct' takes no weights"),
        ({"heal": {"method": "addiff-gt", "weights": SHIPPED["gnn"]}}, "is not a folder"),
        ({"heal": {"method": "addiff-gt", "weights": tmp_path}}, "cannot read .*starts.safetensors"),
        ({"disseminate": {"weights": SHIPPED["gnn"]}}, "for the method 'gnn', not 'schedule'"),
        ({"disseminate": {"weights": tmp_path / "absent"}}, "disseminate.weights: there is no"),
    ):
        with pytest.raises(InputError, match=cure):
            run(scenario(chain(3), **sections), out=tmp_path / "out")
    assert not (tmp_path / "out").exists()
