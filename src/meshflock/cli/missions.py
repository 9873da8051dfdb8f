"""The commands that fly a whole mission."""

from pathlib import Path
from typing import Annotated

import typer

from meshflock.cli.apps import app
from meshflock.cli.common import AsJson, Out, Overwrite, finish, new_folder
from meshflock.core.bundled import DEMO


@app.command()
def demo(out: Out = None, overwrite: Overwrite = False) -> None:
    """Fly the bundled mission: 40 UAVs map a landslide through two strikes, and 23 ground devices learn."""
    run(DEMO, out=out or new_folder("demo"), overwrite=overwrite)


@app.command()
def run(
    scenario: Annotated[Path, typer.Argument(metavar="SCENARIO", help="A scenario file.")],
    backend: Annotated[str, typer.Option(metavar="NAME", help="Where the agents run: sim or ros.")] = "sim",
    seed: Annotated[int | None, typer.Option(metavar="N", min=0, help="Replaces the scenario's seed.")] = None,
    out: Out = None,
    keep_received: Annotated[
        bool, typer.Option("--keep-received", help="Keep each file as each UAV decoded it.")
    ] = False,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Fly a mission from a scenario file, and write its results."""
    from meshflock.cli.display import closing_lines, live_progress
    from meshflock.scenario.load import load_scenario
    from meshflock.sim import mission

    loaded, out = load_scenario(scenario, seed), out or new_folder(scenario.stem)
    try:
        with live_progress(loaded) as show:
            result = mission.run(
                loaded, backend=backend, out=out, keep_received=keep_received, overwrite=overwrite, progress=show
            )
    except mission.Interrupted as interruption:
        result = interruption.result
    summary = result.summary
    finish(as_json, summary.model_dump(mode="json"), closing_lines(summary, out), "; ".join(summary.reasons))
