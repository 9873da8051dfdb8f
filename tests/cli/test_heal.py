import json

import numpy as np
import pytest

from commands import invoke
from meshflock.core.errors import InputError


@pytest.fixture
def heal(tmp_path):
    def run(*options, spacing=100):
        (tmp_path / "line.csv").write_text("id,x,y,z\n" + "".join(f"{k},{k * spacing},0,50\n" for k in range(3)))
        return invoke("heal", str(tmp_path / "line.csv"), "--lost", "1", "--range", str(1.2 * spacing), *options)

    return run


@pytest.mark.parametrize(
    ("options", "east"),
    [
        ((), [40, 160]),
        (("--pinned", "0"), [0, 120]),
        (("--own-speed", "0=3", "--own-range", "2=80,0=90"), [90, 170]),
        (("--method", "sidr"), [40, 160]),
        (("--fence", "-9,-1,209,-1,209,1,-9,1", "--no-fly", "10,-5,20,-5,20,5,10,5", "--ceiling", "50"), [10, 130]),
    ],
)
def test_options_shape_the_plan(heal, options, east):
    result = heal("--margin", "0", "--json", *options)
    assert result.exit_code == 0
    assert np.array(list(json.loads(result.stdout)["targets"].values()))[:, 0] == pytest.approx(east, abs=0.5)


def test_a_missed_goal_exits_with_1_and_still_prints_the_plan(heal):
    result = heal("--pinned", "0,2", "--json")
    assert (result.exit_code, json.loads(result.stdout)["clusters"]) == (1, 2)
    assert "pinned UAVs (2)" in result.stderr


def test_passing_the_lost_is_announced_and_can_be_forbidden(heal):
    passing, forbidden = heal(spacing=1), heal("--lost-may-hover", spacing=1)
    assert (passing.exit_code, forbidden.exit_code) == (0, 1)
    assert "takes them to have fallen" in passing.stderr


@pytest.mark.parametrize(
    ("option", "text", "message"),
    [
        ("--fence", "1,2,3", "has 3 numbers"),
        ("--no-fly", "1,2;3,4", "one comma between"),
        ("--own-speed", "3", "each once with its number"),
        ("--own-speed", "0=1,0=2", "each once with its number"),
        ("--own-range", "0=far", "cannot take '0=far'"),
    ],
)
def test_a_malformed_option_is_refused(heal, option, text, message):
    with pytest.raises(InputError, match=message):
        heal(option, text)


def test_the_loss_of_every_uav_is_refused(heal):
    with pytest.raises(InputError, match="every UAV is lost"):
        heal("--lost", "0,2")
