"""The weights that a mission's agents read from disk, for whoever must carry them to another machine."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from meshflock.agents.briefing import Briefing
from meshflock.agents.orders.schedules import derive_schedules
from meshflock.dissemination.gnn import SHIPPED
from meshflock.healing.planners import weights_of
from meshflock.scenario.scenario import Scenario


class Weights(NamedTuple):
    key: tuple[str, str] | None
    """The section and key that may name a copy. None for a stand-in, which only comes with meshflock itself."""
    path: Path
    """What the key names, or would: a file, or a folder."""
    files: Sequence[Path]
    """That file, or those of the folder's that are needed."""


def weights_in_use(scenario: Scenario) -> list[Weights]:
    """Bundled ones too."""
    spreading, healing, found = scenario.settings.disseminate, scenario.settings.heal, []
    cold = scenario.settings.swarm.start == "cold"
    if path := spreading.weights or SHIPPED.get(spreading.method):
        found.append(Weights(("disseminate", "weights"), path, [path]))
    elif cold and (path := SHIPPED.get(derive_schedules(Briefing.of(scenario), None).method)):
        found.append(Weights(None, path, [path]))
    if of_planner := weights_of(healing.method, healing.weights):
        found.append(Weights(("heal", "weights"), *of_planner))
    return found
