"""The commands that fly a whole mission."""

from pathlib import Path
from typing import Annotated

import typer

from meshflock.cli.apps import app
from meshflock.cli.common import AsJson, Out, Overrides, Overwrite, ScenarioSeed, finish, new_folder, split_ids, warn
from meshflock.core.bundled import DEMO


@app.command()
def demo(out: Out = None, overwrite: Overwrite = False) -> None:
    """Fly the bundled mission: 40 UAVs map a landslide through two strikes, and 23 ground devices learn."""
    run(DEMO, out=out or new_folder("demo"), overwrite=overwrite)


@app.command()
def run(
    scenario: Annotated[Path, typer.Argument(metavar="SCENARIO", help="A scenario file.")],
    backend: Annotated[str, typer.Option(metavar="NAME", help="sim, ros, gazebo, px4 or udp.")] = "sim",
    seed: ScenarioSeed = None,
    overrides: Overrides = None,
    real_time: Annotated[bool, typer.Option("--real-time", help="Go no faster than the wall clock.")] = False,
    world: Annotated[
        str | None, typer.Option(metavar="NAME|FILE", help="Gazebo's world: field, landslide, relay or an SDF file.")
    ] = None,
    gui: Annotated[bool, typer.Option("--gui", help="Open Gazebo's window, in real time.")] = False,
    px4: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A built PX4 checkout to start SITL from.", show_default="connect"),
    ] = None,
    remote: Annotated[
        list[str] | None, typer.Option(metavar="IDS", help="UAVs whose nodes join from elsewhere.")
    ] = None,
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
    from meshflock.sim.backend import Options

    loaded, out = load_scenario(scenario, seed, overrides or ()), out or new_folder(scenario.stem)
    warn(loaded.settings.warnings)
    options = Options(real_time, world, gui, px4, tuple(split_ids("--remote", remote or ())))
    try:
        with live_progress(loaded) as show:
            result = mission.run(
                loaded,
                backend=backend,
                options=options,
                out=out,
                keep_received=keep_received,
                overwrite=overwrite,
                progress=show,
            )
    except mission.Interrupted as interruption:
        result = interruption.result
    summary = result.summary
    finish(as_json, summary.model_dump(mode="json"), closing_lines(summary, out), "; ".join(summary.reasons))
