"""The benchmark of large swarms."""

from functools import partial
from typing import Annotated

import typer

from meshflock.cli.apps import bench
from meshflock.cli.common import AsJson, Out, Overwrite, Seed


@bench.command()
def scale(
    sizes: Annotated[
        list[int] | None,
        typer.Option(
            "--size", metavar="N", min=20, max=10_000, help="A swarm size; repeat it.", show_default="100, 1000, 5000"
        ),
    ] = None,
    holders: Annotated[int, typer.Option(metavar="N", min=1, max=1000, help="UAVs that start with a file.")] = 4,
    kilobytes: Annotated[int, typer.Option(metavar="KB", min=1, max=10_000, help="In all the files together.")] = 1000,
    seed: Seed = 0,
    out: Out = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Measure the time and memory of whole missions as the swarm grows."""
    from meshflock.cli.studies import run_study
    from meshflock.experiments.scale import study_scale

    work = partial(study_scale, sizes or (100, 1000, 5000), holders, kilobytes, seed)
    run_study("scale", work, out, overwrite, as_json)
