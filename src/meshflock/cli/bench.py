"""The benchmarks of the product as a whole."""

from functools import partial
from typing import Annotated

import typer

from meshflock.cli.apps import bench
from meshflock.cli.common import AsJson, Out, Overwrite, Seed, new_folder
from meshflock.core.errors import BackendError, InputError
from meshflock.experiments.timings import PARTS


@bench.callback(invoke_without_command=True)
def speed(
    context: typer.Context,
    repeats: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Runs of each feature.", show_default="up to 3")
    ] = None,
    small: Annotated[bool, typer.Option("--small", help="Leave the large inputs out.")] = False,
    parts: Annotated[
        list[str] | None,
        typer.Option("--part", metavar="NAME", help=f"One of {', '.join(PARTS)}; repeat it.", show_default="all"),
    ] = None,
    seed: Seed = 0,
    out: Out = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Time each feature through Python, the command line and ROS; or, with a command, compare methods."""
    if context.invoked_subcommand is None:
        from meshflock.cli.studies import run_study
        from meshflock.experiments.speed import FAILED, require_parts, time_features

        require_parts(parts := parts or list(PARTS))
        work = partial(time_features, repeats, not small, seed, parts=parts)
        if run_study("speed", work, out, overwrite, as_json).tables[-1].title == FAILED:
            raise BackendError("some features failed. The last table says why.")
    elif parts or (repeats, small, seed, out, overwrite, as_json) != (None, False, 0, None, False, False):
        raise InputError(f"options before {context.invoked_subcommand!r} would be ignored. Put them after it.")


@bench.command()
def inference(
    missions: Annotated[int, typer.Option(metavar="N", min=1, help="How many to fly.")] = 1000,
    uavs: Annotated[int, typer.Option(metavar="N", min=20, max=1000, help="In each.")] = 50,
    loss: Annotated[float, typer.Option(metavar="SHARE", help="The chance that any frame is lost.")] = 0.3,
    seed: Seed = 0,
    out: Out = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Count the missions in which the station works out exactly who is gone."""
    from meshflock.cli.studies import run_study
    from meshflock.experiments.healing.inference import study_inference

    run_study("inference", partial(study_inference, missions, uavs, loss, seed), out, overwrite, as_json)


@bench.command()
def broadcast(
    sizes: Annotated[
        list[int] | None,
        typer.Option("--size", metavar="N", min=2, max=1000, help="A swarm size; repeat it.", show_default="50, 200"),
    ] = None,
    seconds: Annotated[int, typer.Option(metavar="S", min=1, max=600, help="Simulated, outside the missions.")] = 10,
    repeats: Annotated[int, typer.Option(metavar="N", min=1, help="Runs of each workload.")] = 3,
    workloads: Annotated[
        bool, typer.Option("--workloads", help="Also write every position and frame to workloads.json.")
    ] = False,
    seed: Seed = 0,
    out: Out = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Time broadcast workloads that other simulators can be given too."""
    from meshflock.cli.studies import run_study
    from meshflock.experiments.broadcast import WORKLOADS, study_broadcast

    out = out or new_folder("bench-broadcast")
    work = partial(study_broadcast, sizes or (50, 200), seconds, repeats, seed, out / WORKLOADS if workloads else None)
    run_study("broadcast", work, out, overwrite, as_json, WORKLOADS)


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
