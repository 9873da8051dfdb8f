"""The commands that help with writing a scenario."""

import json
import shlex
from pathlib import Path
from string import Template
from typing import Annotated

import typer

from meshflock.cli.apps import app
from meshflock.cli.common import write_file
from meshflock.core.bundled import CONFIG
from meshflock.core.errors import InputError


@app.command()
def init(
    file: Annotated[Path, typer.Argument(metavar="[FILE]", help="The scenario to write.")] = Path("mission.yaml"),
) -> None:
    """Write a commented scenario that flies as it is."""
    file = file / "mission.yaml" if file.is_dir() or not file.suffix else file
    if file.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"a scenario is YAML, and {file} is not named so. End the name in .yaml.")
    if file.exists():
        raise InputError(f"{file} exists. Choose another name, or delete it.")
    template = Template((CONFIG / "scenario.template").read_text(encoding="utf-8"))
    schema, itself = (CONFIG / "scenario.schema.json").as_uri(), json.dumps(file.name, ensure_ascii=False)
    write_file(file, template.substitute(schema=schema, itself=itself).encode(errors="surrogateescape"))
    quoted = shlex.quote(str(file))
    typer.echo(f"Wrote {file}. Edit it, then:\n  meshflock check {quoted}\n  meshflock run {quoted}")


@app.command()
def schema() -> None:
    """Print the JSON Schema of a scenario, for editors."""
    from meshflock.scenario.schema import scenario_schema

    typer.echo(json.dumps(scenario_schema(), indent=1))
