"""How a mission copes with what any plant may do. The plant here flies the guidance's reference exactly."""

import numpy as np
import pytest

from meshflock.core.errors import InputError
from meshflock.core.guidance import Guidance
from meshflock.scenario.load import load_scenario
from meshflock.sim.backend import Backend, Handling, Options
from meshflock.sim.embedded import Hosts
from meshflock.sim.mission import run
from sim.flying import chain, files, require_healed, scenario


class Smooth:
    mesh = None

    def __init__(self, craft, late=(0, 0), takeover_s=np.inf):
        self._guidance, self._late, self._takeover_s = Guidance(craft.starts, craft.speeds_m_s), late, takeover_s
        self.advance(0)

    def advance(self, t):
        self._t, self.positions = t, self._guidance.at(t).positions
        return float(self._late[0] <= t < self._late[1])

    def command(self, rows, setpoints):
        self._guidance.command(self._t, rows, setpoints)

    def destroy(self, rows):
        self.command(rows, self.positions[rows] * (1, 1, 0))

    def mishaps(self):
        return [(2, "a pilot took it over")] if self._t >= self._takeover_s else []


@pytest.fixture
def fly_smoothly(monkeypatch):
    def fly(mission, **plant):
        def fly_world(world, _):
            hosts = Hosts(world, world.batches())
            world.fly(list(hosts), hosts.exchange, Smooth(world.craft, **plant))

        backend = Backend(fly_world, handling=lambda _: Handling(0.1, 3.0))
        monkeypatch.setattr("meshflock.sim.mission.backend_named", lambda *_: backend)
        return run(mission)

    return fly


def test_a_vehicle_that_lags_is_waited_for_and_not_pinned(fly_smoothly):
    result = fly_smoothly(scenario(chain(9), damage=[{"at_s": 2, "lost": [3, 4]}, {"at_s": 10, "lost": [7]}]))
    require_healed(result)
    assert [flight.pinned for flight in result.summary.heal.flights] == [[], []]
    assert result.summary.scenario["swarm"]["tracking_error_m"] == 0.1


def test_late_frames_are_dropped_and_counted_and_cause_no_verdict(fly_smoothly, tmp_path):
    result = fly_smoothly(scenario(chain(4), disseminate=files(tmp_path, 0)), late=(0, 10))
    require_healed(result)
    assert result.summary.radio["mesh"].receptions["late"] > 0
    assert result.summary.disseminate.finished_s > 10
    assert result.summary.heal.taken_back == []


def test_the_swarm_heals_round_a_vehicle_that_a_pilot_took_over(fly_smoothly):
    result = fly_smoothly(scenario(chain(5), stay_s=3), takeover_s=2)
    require_healed(result)
    assert result.summary.believed_lost == [2]
    assert result.summary.heal.mishaps == {"2": "a pilot took it over"}


def test_an_option_that_a_back_end_would_ignore_is_refused():
    with pytest.raises(InputError, match="the sim back end takes no --gui"):
        run(scenario(chain(1)), options=Options(gui=True))


def test_keys_can_be_set_from_outside_the_file(tmp_path):
    (path := tmp_path / "m.yaml").write_text("swarm: {formation: {count: 3}}\nradio: {loss: 0.1, range_m: 90}\n")
    radio = load_scenario(path, overrides=["radio.loss=0.3", "heal.margin_m=2"]).settings.radio
    assert (radio.loss, radio.range_m) == (0.3, 90)
    for override in "radio.loss=2", "raido.loss=0", "radio.loss", "radio.loss.x=1", "heal.method=drect":
        with pytest.raises(InputError, match=f"^--set '?{override}"):
            load_scenario(path, overrides=[override])
