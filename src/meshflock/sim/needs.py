"""Whether this machine has what a scenario needs, found out without running any code that the scenario names."""

import ast
from pathlib import Path

from meshflock.core.errors import InputError
from meshflock.core.extras import require_training
from meshflock.scenario.disk import read_text
from meshflock.scenario.scenario import Scenario
from meshflock.scenario.settings import Heal


def require_needs(scenario: Scenario) -> None:
    """Raise InputError, with the command that cures it, if the planner or the task needs PyTorch and it is missing."""
    settings = scenario.settings
    if settings.heal.method != Heal().method:
        from meshflock.agents.legs import learned_planner  # Slow to import, and the default needs nothing.

        if planner := learned_planner(settings.heal.method):
            planner.require_adaptation()
    if (task := settings.relay and settings.relay.task) and _imported(task) & {"torch", "torch_task"}:
        require_training(f"the task {task}")


def _imported(path: Path) -> set[str]:
    """Every part of every name that the file imports at its top level."""
    try:
        statements = ast.parse(read_text(path)).body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise InputError(f"{path} is not valid Python: {error}. Mend the file.") from None
    names = [each.module or "" for each in statements if isinstance(each, ast.ImportFrom)]
    names += [
        alias.name for each in statements if isinstance(each, ast.Import | ast.ImportFrom) for alias in each.names
    ]
    return {part for name in names for part in name.split(".")}
