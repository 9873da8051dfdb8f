"""The `meshflock` command. Each subcommand imports what it needs when it runs, so that all of them start quickly."""

import sys

import typer

from meshflock.cli import bench, missions, stages
from meshflock.cli.common import BAD_INPUT
from meshflock.core.errors import InputError

app = typer.Typer(
    help="Keep a UAV swarm's own radio network working: spread data, heal splits and relay learning.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in missions.demo, missions.run, stages.check, stages.heal, stages.disseminate, stages.relay, bench.bench:
    app.command()(command)


def main() -> None:
    try:
        app()
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT)
