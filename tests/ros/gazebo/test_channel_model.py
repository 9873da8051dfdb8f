import os
import sys

import numpy as np
import pytest

from needs import need_module

need_module("gz")

from meshflock.core.errors import BackendError
from meshflock.radio.mesh_channel import mesh_channel
from meshflock.radio.traffic import Channel, Transmission
from ros.gazebo.flights import flying, scenario_of

FADING = "def fading(links, db):\n    return db * links.phase_draws + 0 / (40 - links.phase)"


def test_the_plug_in_judges_by_the_scenarios_model_and_seed_and_names_one_that_raises(install, monkeypatch):
    install("channel_models", FADING, fading="fading")
    monkeypatch.setenv("PYTHONPATH", sys.path[0], prepend=os.pathsep)
    radio = {"range_m": 100, "model": "fading", "model_parameters": {"db": 12}}
    scenario = scenario_of([[0, 0, 20], [50, 0, 20]], seed=5, radio=radio)
    here, sent = mesh_channel(scenario.settings.radio, scenario.fleet.ranges_m, 5), [Transmission(Channel.MESH, 0, b"")]
    with flying(scenario) as plant:
        inside, expected = (
            [channel.carry(phase, sent, np.array([0]), plant.positions) for phase in range(40)]
            for channel in (plant.mesh, here)
        )
        with pytest.raises(BackendError, match=r"'fading' of the package outsider 0\.3 raised ZeroDivisionError"):
            plant.mesh.carry(40, sent, np.array([0]), plant.positions)
    np.testing.assert_equal(inside, expected)
    assert len({str(each) for each in inside}) == 2
