"""Compiles a mission's hot loops beforehand. On a wall clock, the first healing would otherwise wait for that."""

from pathlib import Path

from meshflock.scenario.load import resolve
from meshflock.scenario.scenario import Scenario
from meshflock.scenario.settings import Settings
from meshflock.sim.mission import run


def warm_up(scenario: Scenario) -> None:
    """Fly a tiny mission with the same methods, which fills the cache on disk that every process reads."""
    settings = scenario.settings
    spreading, healing = (
        each.model_dump(include={"method", "weights"}) for each in (settings.disseminate, settings.heal)
    )
    tiny = {
        "swarm": {"formation": {"grid": [3, 1], "spacing_m": 70}, "speed_m_s": 20},
        "disseminate": {"files": [{"path": __file__, "holder": 0}], **spreading},
        "heal": healing,
        "radio": settings.radio.model_dump(include={"model", "model_parameters"}),
        "damage": [{"at_s": 0, "lost": [1]}],
        "relay": settings.relay and {"devices": {"positions": {0: [0, 0, 0], 1: [20, 0, 0]}}, "rounds": 2},
        "time_limit_s": 30,
    }
    run(resolve(Settings.model_validate(tiny), Path()))
