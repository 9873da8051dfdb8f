"""The commands that make bundles, and the programs that run from them."""

import logging
import os
import sys
import threading
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from meshflock.cli.apps import app
from meshflock.cli.common import AsJson, Overrides, Overwrite, ScenarioSeed, finish, warn
from meshflock.core.errors import InputError
from meshflock.core.processes import module_command
from meshflock.core.wording import counted

_AFRESH = "MESHFLOCK_STARTED_AFRESH"
PANEL = "In the field"
BundleFolder = Annotated[Path, typer.Argument(metavar="BUNDLE", help="One machine's folder from `meshflock deploy`.")]
OwnOverrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="What differs on this machine, such as link.interface=wlan1."),
]


@app.command(rich_help_panel=PANEL)
def deploy(
    scenario: Annotated[Path, typer.Argument(metavar="SCENARIO", help="A scenario file.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder for the bundles.")],
    drill: Annotated[
        bool, typer.Option("--drill", help="UAVs drop frames from beyond radio.range_m, whatever the radios reach.")
    ] = False,
    no_autopilot: Annotated[
        bool, typer.Option("--no-autopilot", help="For a bench test: each UAV's program flies a kinematic vehicle.")
    ] = False,
    seed: ScenarioSeed = None,
    overrides: Overrides = None,
    as_json: AsJson = False,
) -> None:
    """Turn a scenario into a bundle for each machine: its id, the snapshot, new keys, weights and a systemd unit."""
    from meshflock.deploy.programs.deployment import deploy as make
    from meshflock.scenario.load import load_scenario

    bundles, notes = make(load_scenario(scenario, seed, overrides or ()), out, drill, not no_autopilot)
    warn(notes)
    lines = [
        f"{counted(len(bundles), 'bundle')} in {out}. They hold keys: give each machine its own alone, over ssh.",
        f"Start with: meshflock station {out / 'station'}",
    ]
    finish(as_json, {"bundles": [*map(str, bundles)], "notes": notes}, lines)


@app.command(rich_help_panel=PANEL)
def uav(bundle: BundleFolder, overrides: OwnOverrides = None) -> None:
    """Run the program of a UAV or a relay. It arms only on the operator's start."""
    _run("uav", bundle, overrides)


@app.command(rich_help_panel=PANEL)
def station(bundle: BundleFolder, overrides: OwnOverrides = None) -> None:
    """Run the station's program, with a live view on a terminal."""
    _run("station", bundle, overrides)


@app.command(rich_help_panel=PANEL)
def device(bundle: BundleFolder, overrides: OwnOverrides = None) -> None:
    """Run the program of a ground device."""
    _run("device", bundle, overrides)


@app.command(rich_help_panel=PANEL)
def record(
    log: Annotated[Path, typer.Argument(metavar="LOG", help="A file in the `logs` folder of the station's bundle.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The folder for results.", show_default="in the bundle")
    ] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Write a flight's result files from the station's log, as the station does after a landing."""
    from meshflock.cli.display import closing_lines
    from meshflock.deploy.programs.manifest import SCENARIO, Manifest
    from meshflock.deploy.programs.record import new_results_folder, write_record
    from meshflock.scenario.load import load_scenario

    bundle = log.resolve().parent.parent
    if not log.is_file() or Manifest.of(bundle).program != "station":
        raise InputError(f"{log} is not a file in the `logs` folder of the station's bundle. Give one that is.")
    out = out or new_results_folder(bundle, log)
    summary = write_record(load_scenario(bundle / SCENARIO), log, out, overwrite)
    finish(as_json, summary.model_dump(mode="json"), closing_lines(summary, out), "; ".join(summary.reasons))


def _start_afresh(program: str, bundle: Path, overrides: Sequence[str]) -> None:
    """The compiler keeps 200 MB that a new process, which reads its cache, does without. Once is enough."""
    if _AFRESH not in os.environ:
        command = module_command("meshflock", program, *(f"--set={each}" for each in overrides), "--", bundle)
        os.execve(sys.executable, command, os.environ | {_AFRESH: "1"})


def _run(program: str, bundle: Path, overrides: list[str] | None) -> None:
    from meshflock.deploy.programs.manifest import Manifest

    if (wanted := Manifest.of(bundle).program) != program:
        raise InputError(f"{bundle} is not a {program}'s bundle. Run: meshflock {wanted} {bundle}")
    from meshflock.deploy.programs import view
    from meshflock.deploy.programs.program import run

    ending, shows = threading.Event(), program == "station" and sys.stdout.isatty()
    viewer = threading.Thread(target=view.watch, args=(bundle, ending))
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    logging.getLogger("meshflock").setLevel(logging.ERROR if shows else logging.INFO)
    try:
        run(
            bundle,
            overrides or (),
            on_compiled=partial(_start_afresh, program, bundle, overrides or ()),
            on_running=viewer.start if shows else lambda: None,
        )
    finally:
        ending.set()
        if viewer.is_alive():
            viewer.join()
