import contextlib
import json
import math
import random
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from deploy.linked import GROUND, MESH, free_ports, in_a_row
from meshflock.cli.main import app
from meshflock.core.errors import InputError
from meshflock.deploy.programs.bundling import write_bundles
from meshflock.deploy.udp.survey import NOWHERE, PERIOD_S, Band, Peer, Survey, advise


def surveyed(seconds, loss_at, east_at=None):
    """UAV 0's survey of UAV 1, whose clock is 30 ms ahead, over a link that takes 4 ms."""
    chance = random.Random(0)
    surveys = [Survey(node, 3, [MESH], 1400, 0.0, chance.randbytes) for node in range(2)]
    for step in range(round(seconds / PERIOD_S)):
        now = step * PERIOD_S
        places = [(0.0, 0.0, 30.0), (east_at(now), 0.0, 30.0)] if east_at else [NOWHERE] * 2
        for node in 0, 1:
            sent_at = now + 0.01 * node
            [(channel, frame)] = surveys[node].sound(sent_at + 0.03 * node, places[node])
            if chance.random() >= loss_at(math.dist(*places)):
                surveys[1 - node].hear(sent_at + 0.004 + 0.03 * (1 - node), channel, frame)
    return surveys[0]


def test_loss_delay_and_skew_are_measured():
    survey = surveyed(100, lambda _: 0.2)
    [peer] = survey.peers()
    assert peer.loss == pytest.approx(0.2, abs=0.03)
    assert (peer.delay_s, peer.skew_s) == pytest.approx((0.004, 0.03), abs=1e-5)
    assert survey.bands() == []
    assert survey.bands(80.0) == [Band(80.0, peer.sent, peer.heard)]


def test_a_flight_out_of_range_and_back_finds_the_range():
    survey = surveyed(80, lambda far_m: 0.05 if far_m < 140 else 1.0, lambda now: 200 - 5 * abs(now - 40))
    range_m, reached_the_edge, loss = advise(survey.bands(), survey.peers())
    assert 120 <= range_m <= 140
    assert reached_the_edge
    assert loss == pytest.approx(0.05, abs=0.035)


@pytest.mark.parametrize(
    ("bands", "advice"),
    [
        ([Band(20, 100, 100), Band(90, 100, 90)], (90, False, 0.1)),
        ([Band(20, 100, 100), Band(50, 100, 60), Band(90, 100, 100)], (20, True, 0.02)),
        ([Band(20, 100, 100), Band(90, 5, 5)], (20, False, 0.02)),
        ([Band(20, 100, 10)], (None, True, 0.02)),
    ],
)
def test_advice_goes_no_further_than_what_was_measured(bands, advice):
    assert advise(bands, [Peer(2, GROUND, 100, 98, None, None, None)]) == advice


def run(bundle, *options):
    return CliRunner().invoke(app, ["survey", str(bundle), *options])


@pytest.fixture
def bundles(tmp_path):
    return write_bundles(in_a_row(2, link=free_ports()), tmp_path, autopilot=False)


def test_machines_survey_each_other_on_sockets_and_distances_add_up(bundles):
    with contextlib.ExitStack() as stack:
        for bundle in bundles[1:]:
            command = [sys.executable, "-m", "meshflock", "survey", bundle, "--seconds", "600"]
            other = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
            stack.callback(other.kill)
            assert "sounding" in other.stderr.readline()
        assert "range_m: 40  # or more" in run(bundles[0], "--seconds", "3", "--distance", "40").stdout
        found = json.loads(run(bundles[0], "--seconds", "3", "--distance", "90", "--json").stdout)
    assert [(peer["id"], peer["channel"]) for peer in found["peers"]] == [("1", "mesh"), ("station", "ground")]
    assert all(abs(peer["skew_s"]) <= peer["delay_s"] + 1e-3 for peer in found["peers"])
    assert [band["distance_m"] for band in found["distances"]] == [40, 90]
    assert found["advice"] == {"range_m": 90, "reached_the_edge": False, "loss": pytest.approx(0, abs=0.3)}


def test_a_survey_that_hears_nobody_misses_its_goal(bundles):
    alone = run(bundles[0], "--seconds", "1")
    assert alone.exit_code == 1
    assert "nobody was heard" in alone.stderr


@pytest.mark.parametrize("options", [["--distance", "nan"], ["--distance", "5", "--autopilot"], ["--autopilot"]])
def test_a_distance_that_cannot_be_had_is_refused(bundles, options):
    assert isinstance(run(bundles[-1], *options).exception, InputError)
