"""The operator's commands to a running program. They import little, so that a hold leaves at once."""

import contextlib
import threading
import time
from typing import Annotated

import typer

from meshflock.cli.apps import app
from meshflock.cli.common import AsJson, finish
from meshflock.cli.deploy import PANEL, BundleFolder
from meshflock.core.errors import InputError
from meshflock.core.wording import listed

_LOOKS_EVERY_S = 0.1
_Wait = Annotated[float, typer.Option(metavar="S", min=0, help="How long to wait for the machines.")]


@app.command(rich_help_panel=PANEL, context_settings={"ignore_unknown_options": True})
def order(
    bundle: BundleFolder,
    words: Annotated[
        list[str],
        typer.Argument(
            metavar="ORDER", help="start, hold, resume, return, land, go-to ID X Y Z, destroy ID, revoke ID or rekey."
        ),
    ],
    wait: _Wait = 10.0,
    as_json: AsJson = False,
) -> None:
    """Give the running station an order, and show who has not answered. The station goes on repeating it."""
    from meshflock.deploy.programs.control import ask

    status, deadline = ask(bundle, *words), time.monotonic() + wait
    while status["awaited"] and time.monotonic() < deadline:
        time.sleep(_LOOKS_EVERY_S)
        status = ask(bundle)
    silent = status["awaited"] and f"no answer yet from {listed(status['awaited'])}. The station goes on asking."
    finish(as_json, status, [f"{' '.join(words)}: {'sent' if silent else 'all have answered'}."], silent)


@app.command(rich_help_panel=PANEL)
def preflight(bundle: BundleFolder, wait: _Wait = 0.0, as_json: AsJson = False) -> None:
    """Ask the running station whether every machine is fit to start, and what is wrong. Nothing arms."""
    from meshflock.deploy.programs.control import ask

    deadline = time.monotonic() + wait
    while (status := ask(bundle)).get("unfit") and time.monotonic() < deadline:
        time.sleep(_LOOKS_EVERY_S)
    if "unfit" not in status:
        raise InputError(f"{bundle} is not the station's bundle. Give that, or use `meshflock status` for this one.")
    lines = status["unfit"] or [f"Every machine is fit. To take off: meshflock order {bundle} start"]
    finish(as_json, status, lines, status["unfit"] and "the swarm may not start")


@app.command(rich_help_panel=PANEL)
def status(
    bundle: BundleFolder,
    watch: Annotated[bool, typer.Option("--watch", help="Keep showing it. The space bar holds the swarm.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show how a running program stands; for the station, every machine."""
    import rich

    from meshflock.deploy.programs import view
    from meshflock.deploy.programs.control import ask

    answer = ask(bundle)
    if as_json:
        finish(as_json, answer, ())
    elif watch:
        with contextlib.suppress(KeyboardInterrupt):
            view.watch(bundle, threading.Event())
    else:
        rich.print(view.render(answer))
