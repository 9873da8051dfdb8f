import numpy as np
import pytest

from meshflock.core.errors import InputError
from meshflock.dissemination.api import disseminate
from meshflock.radio.propagation import Links, free_space, model_named, receptions
from meshflock.radio.sinr import decoded_sender
from meshflock.scenario.formation import Formation
from meshflock.sim.mission import run
from sim.flying import scenario

FLAT = "def flat(links, loss_db):\n    return 0 * links.distances_m + loss_db"


def test_no_extra_loss_decodes_what_free_space_does():
    draws, decoded = np.random.default_rng(0), 0
    for count in range(1, 30):
        positions, ranges_m = draws.uniform(0, 400, (30, 3)), draws.uniform(80, 200, 30)
        senders = np.sort(draws.choice(30, count, replace=False))
        sources, audible = receptions(free_space, positions, senders, ranges_m, 0, 0)
        assert sources.tolist() == decoded_sender(positions, senders, ranges_m, 0.0).tolist()
        distances_m = np.linalg.norm(positions[senders, None] - positions, axis=2)
        assert (audible == (distances_m > 0) & (distances_m <= ranges_m[senders, None])).all()
        decoded += (sources >= 0).sum()
    assert decoded > 20


def test_a_wall_stops_interference_as_well_as_signal():
    line, senders, ranges_m = np.array([[0.0, 0, 9], [90, 0, 9], [180, 0, 9]]), np.array([0, 2]), np.full(3, 100.0)

    def wall(links):
        return 40.0 * ((links.starts[:, 0] < 150) != (links.ends[:, 0] < 150))

    assert [receptions(model, line, senders, ranges_m, 0, 0)[0][1] for model in (free_space, wall)] == [-1, 0]


def test_fading_is_drawn_anew_and_shadowing_once_a_pair():
    ends, places = np.array([[0, 1], [1, 0]]), np.zeros((2, 3))
    now, later, reseeded = (Links(*ends, places, places, *each) for each in ((5, 1), (6, 1), (5, 2)))
    assert len({*now.phase_draws, *later.phase_draws, *reseeded.phase_draws}) == 6
    assert len({*now.pair_draws, *later.pair_draws}) == 1
    assert now.pair_draws[0] != reseeded.pair_draws[0]


@pytest.mark.parametrize(("loss_db", "gap_m", "ok"), [(6, 50, True), (6, 51, False), (-6, 199, True)])
def test_six_decibels_halve_the_range_in_the_command_and_in_a_mission(install, loss_db, gap_m, ok):
    install("channel_models", FLAT, flat="flat")
    pair, parameters = Formation(("a", "b"), np.array([[0.0, 0, 30], [gap_m, 0, 30]])), {"loss_db": loss_db}
    assert disseminate(pair, ["a"], 100, method="turns", radio_model="flat", model_parameters=parameters).ok == ok
    radio = {"range_m": 100, "model": "flat", "model_parameters": parameters}
    mesh = run(
        scenario({"grid": [2, 1], "spacing_m": gap_m}, {"start": "cold"}, radio=radio, time_limit_s=1)
    ).summary.model_dump()["radio"]["mesh"]["receptions"]
    assert (mesh["decoded"] > 0, mesh["out_of_range"] > 0) == (ok, not ok)


@pytest.mark.parametrize("parameters", [{}, {"loss_db": 1, "los_db": 1}])
def test_wrong_parameters_are_refused_with_the_right_ones(install, parameters):
    install("channel_models", FLAT, flat="flat")
    with pytest.raises(InputError, match=r"outsider 0\.3 does not fit.*It takes: loss_db"):
        model_named("flat", parameters)
