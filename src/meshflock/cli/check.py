"""The command that reads a file without flying it."""

from pathlib import Path
from typing import Annotated

import typer

from meshflock.cli.apps import app
from meshflock.cli.common import AsJson, finish
from meshflock.core.wording import counted


@app.command()
def check(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A scenario, formation or devices file.")],
    as_json: AsJson = False,
) -> None:
    """Read and validate a file without flying it."""
    from meshflock.scenario.check import check

    checked = check(file)
    lines = [f"{file}: {counted(len(checked.formation), 'position')}"]
    if checked.least_spacing_m is not None:
        lines.append(
            f"Least spacing {checked.least_spacing_m:g} m; connected from a range of {checked.connecting_range_m:g} m."
        )
    if overview := checked.scenario:
        counts = (
            counted(overview.files, "file"),
            counted(overview.strikes, "strike"),
            counted(overview.devices, "ground device"),
        )
        lines.append(
            f"{counted(overview.clusters, 'cluster')} at its range of {overview.range_m:g} m; {', '.join(counts)}."
        )
    finish(as_json, checked.as_json(), lines)
