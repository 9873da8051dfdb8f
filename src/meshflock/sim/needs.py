"""Whether this machine has what a scenario needs, found out without running any code that the scenario names."""

import ast
from pathlib import Path

from meshflock.core.errors import InputError
from meshflock.core.extras import require_training
from meshflock.scenario.disk import readable_size
from meshflock.scenario.limits import MAX_TEXT_BYTES
from meshflock.scenario.scenario import Scenario
from meshflock.scenario.sections.disseminate import Disseminate
from meshflock.scenario.settings import Heal


def require_needs(scenario: Scenario) -> None:
    """Raise InputError, with the cure, if weights do not suit their method, or PyTorch is needed and missing."""
    settings = scenario.settings
    spreading, healing = settings.disseminate, settings.heal
    # These are slow to import, and the default methods need nothing.
    if spreading.weights or spreading.method != Disseminate().method:
        from meshflock.dissemination.methods import maker_named

        maker_named(spreading.method, spreading.weights)
    if healing.weights or healing.method != Heal().method:
        from meshflock.agents.orders.legs import learned_planner

        if planner := learned_planner(healing.method, healing.weights):
            planner.require_adaptation()
    if (task := settings.relay and settings.relay.task) and _imported(task) & {"torch", "torch_task"}:
        require_training(f"the task {task}")


def _imported(path: Path) -> set[str]:
    """Every part of every name that the file imports at its top level."""
    readable_size(path, MAX_TEXT_BYTES)
    try:
        statements = ast.parse(path.read_bytes(), path).body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise InputError(f"{path} is not valid Python: {error}. Mend the file.") from None
    names = [each.module or "" for each in statements if isinstance(each, ast.ImportFrom)]
    names += [
        alias.name for each in statements if isinstance(each, ast.Import | ast.ImportFrom) for alias in each.names
    ]
    return {part for name in names for part in name.split(".")}
