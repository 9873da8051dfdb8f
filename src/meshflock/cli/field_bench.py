"""The benchmarks of the deployed programs."""

import logging
from functools import partial
from typing import Annotated

import typer

from meshflock.cli.apps import bench
from meshflock.cli.common import AsJson, Out, Overwrite, Seed
from meshflock.core.errors import BackendError


@bench.command()
def faults(
    missions: Annotated[int, typer.Option(metavar="N", min=1, help="How many. One alone shows its log.")] = 1000,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="The first mission's; each next has the next.")] = 0,
    out: Out = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Fly the deployed programs through loss, delay, skew, restarts and strikes, in virtual time."""
    from meshflock.cli.studies import run_study
    from meshflock.experiments.field.faults import FAILED, study_faults

    if missions == 1:
        logging.basicConfig(format="%(message)s")
        logging.getLogger("meshflock").setLevel(logging.INFO)
    if run_study("faults", partial(study_faults, missions, seed), out, overwrite, as_json).tables[-1].title == FAILED:
        raise BackendError("some missions failed. The last table says why.")


@bench.command()
def onboard(
    uavs: Annotated[int, typer.Option(metavar="N", min=2, max=250, help="In the swarm.")] = 100,
    seconds: Annotated[int, typer.Option(metavar="S", min=1, max=60, help="Of hovering, and again of spreading.")] = 5,
    seed: Seed = 0,
    out: Out = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Measure the memory and the processor time of one UAV's program in a large swarm."""
    from meshflock.cli.studies import run_study
    from meshflock.experiments.field.onboard import study_onboard

    run_study("onboard", partial(study_onboard, uavs, seconds, seed), out, overwrite, as_json)
