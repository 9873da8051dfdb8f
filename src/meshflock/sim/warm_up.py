"""Compiles a mission's hot loops beforehand. On a wall clock, the first healing would otherwise wait for that."""

from pathlib import Path

from meshflock.core.bundled import DEMO
from meshflock.scenario.load import resolve
from meshflock.scenario.scenario import Scenario
from meshflock.scenario.settings import Settings
from meshflock.sim.mission import run

_FENCE = [[-999, -999], [999, -999], [999, 999], [-999, 999]]


def warm_up(scenario: Scenario) -> None:
    """Fly a tiny mission, which fills the cache on disk that every process reads."""
    run(tiny_like(scenario.settings))


def tiny_like(settings: Settings, phase_s: float = 0.01) -> Scenario:
    """Three UAVs with the same methods, which lose frames of a file and then the middle UAV."""
    spreading, healing = (
        each.model_dump(include={"method", "weights"}) for each in (settings.disseminate, settings.heal)
    )
    tiny = {
        "swarm": {"formation": {"grid": [3, 1], "spacing_m": 70}, "speed_m_s": 20},
        "disseminate": {"files": [{"path": DEMO.with_name("tiles") / "A1.jpg", "holder": 0}], **spreading},
        "heal": healing,
        "radio": settings.radio.model_dump(include={"model", "model_parameters"}) | {"loss": 0.2, "phase_s": phase_s},
        "safety": {"fence": _FENCE if settings.safety.fence or settings.safety.no_fly else None},
        "damage": [{"at_s": 0, "lost": [1]}],
        "relay": settings.relay and {"devices": {"positions": {0: [0, 0, 0], 1: [20, 0, 0]}}, "rounds": 2},
        "time_limit_s": 30,
    }
    return resolve(Settings.model_validate(tiny), Path())
