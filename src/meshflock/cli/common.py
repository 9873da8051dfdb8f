"""Options and endings that the commands share."""

import json
from collections.abc import Iterable
from typing import Annotated, Any

import typer

from meshflock.core.errors import InputError

MISSED_GOAL, BAD_INPUT = 1, 2

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object instead of text.")]


def split_ids(option: str, texts: Iterable[str]) -> list[str]:
    """The ids of an option that takes a comma-separated list and may be given more than once."""
    ids = [name.strip() for text in texts if text.strip() for name in text.split(",")]
    if "" in ids:
        raise InputError(f"{option} has an empty entry. Give ids with one comma between them, such as 3,17.")
    return ids


def finish(as_json: bool, result: dict[str, Any], lines: Iterable[str], missed: str | None = None) -> None:
    """Print the result one way or the other, and exit with status 1 if the goal was missed."""
    typer.echo(json.dumps(result, allow_nan=False) if as_json else "\n".join(lines))
    if missed:
        typer.echo(f"goal missed: {missed}", err=True)
        raise typer.Exit(MISSED_GOAL)
