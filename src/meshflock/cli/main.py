"""The `meshflock` command. Each subcommand imports what it needs when it runs, so that all of them start quickly."""

from importlib import import_module

from meshflock.cli.apps import app
from meshflock.cli.common import errors_as_exit
from meshflock.core.processes import spare_the_collector

# In the order in which the help lists their commands.
for module in (
    "missions",
    "init",
    "check",
    "heal",
    "dissemination",
    "relay",
    "export",
    "bench",
    "sweep",
    "heal_training",
    "deploy",
    "survey",
    "operate",
    "field_bench",
    "conform",
):
    import_module(f"meshflock.cli.{module}")


def main() -> None:
    spare_the_collector()
    with errors_as_exit():
        app()
