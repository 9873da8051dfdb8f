"""Options and endings that the commands share."""

import json
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from meshflock.core.atomic import write_whole
from meshflock.core.errors import InputError, MeshflockError
from meshflock.core.folders import unused

MISSED_GOAL, BAD_INPUT = 1, 2

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object instead of text.")]
FormationFile = Annotated[
    Path, typer.Argument(metavar="FORMATION", help="A table of id,x,y,z or id,lat,lon,height, or a fleet's file.")
]
Range = Annotated[float, typer.Option("--range", metavar="M", help="The radio's range in metres.")]
Seed = Annotated[int, typer.Option(metavar="N", min=0, help="The seed of every random draw.")]
Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The folder for results.", show_default="a new one in runs/")
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace earlier results in --out.")]

ScenarioSeed = Annotated[int | None, typer.Option(metavar="N", min=0, help="Replaces the scenario's seed.")]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Replaces a key of the scenario, such as heal.method=addiff-gt."),
]


@contextmanager
def errors_as_exit() -> Iterator[None]:
    """End the program with an error's message and its exit status, in place of a traceback."""
    try:
        yield
    except MeshflockError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT if isinstance(error, InputError) else MISSED_GOAL)


def new_folder(name: str) -> Path:
    return unused(Path("runs", f"{name}-{time.strftime('%Y%m%d-%H%M%S')}"))


def split_ids(option: str, texts: Iterable[str]) -> list[str]:
    """The ids of an option that takes a comma-separated list and may be given more than once."""
    ids = [name.strip() for text in texts if text.strip() for name in text.split(",")]
    if "" in ids:
        raise InputError(f"{option} has an empty entry. Give ids with one comma between them, such as 3,17.")
    return ids


def split_numbers(option: str, text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise InputError(f"{option} cannot be {text!r}. Give numbers with one comma between them.") from None


def write_file(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, content)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot write {path}: {getattr(error, 'strerror', error)}. Choose another path.") from None


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        typer.echo(f"warning: {warning}", err=True)


def finish(as_json: bool, result: dict[str, Any], lines: Iterable[str], missed: str | None = None) -> None:
    """Print the result one way or the other, and exit with status 1 if the goal was missed."""
    typer.echo(json.dumps(result, allow_nan=False) if as_json else "\n".join(lines))
    if missed:
        typer.echo(f"goal missed: {missed}", err=True)
        raise typer.Exit(MISSED_GOAL)
