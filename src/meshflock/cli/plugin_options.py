"""Options that hand a method its weights or its numbers."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from meshflock.cli.common import split_ids
from meshflock.core.errors import InputError

Weights = Annotated[
    Path | None, typer.Option(metavar="PATH", help="What `meshflock train` made for it.", show_default="its own")
]
Parameters = Annotated[
    list[str] | None, typer.Option("--parameter", metavar="NAME=X", help="Of the channel model; repeat it.")
]


def by_name(option: str, texts: Iterable[str] | None) -> dict[str, float]:
    """The numbers of an option that takes NAME=X, in a comma-separated list or repeated."""
    values: dict[str, float] = {}
    for entry in split_ids(option, texts or ()):
        name, _, value = (part.strip() for part in entry.rpartition("="))
        refusal = InputError(f"{option} cannot take {entry!r}. Give each once with its number, such as a=2.5,b=4.")
        if not name or name in values:
            raise refusal
        try:
            values[name] = float(value)
        except ValueError:
            raise refusal from None
    return values
