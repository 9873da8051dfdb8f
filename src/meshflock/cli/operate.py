"""The operator's commands to a running program. They import little, so that a hold leaves at once."""

import contextlib
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from meshflock.cli.apps import app
from meshflock.cli.common import AsJson, finish, warn
from meshflock.cli.deploy import PANEL, BundleFolder
from meshflock.core.errors import BackendError, InputError, did_you_mean
from meshflock.core.wording import listed

_LOOKS_EVERY_S = 0.1
_AIMS = "flying", "settled", "holding", "landed"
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
    status = _ask_until(bundle, words, wait, lambda status: status["awaited"])
    silent = status["awaited"] and f"no answer yet from {listed(status['awaited'])}. The station goes on asking."
    warn(
        f"{each['id']} is revoked and obeys no order, so its pilot must bring it down."
        for each in status["machines"]
        if each["revoked"] and each["activity"] not in ("on ground", "unheard")
    )
    finish(as_json, status, [f"{' '.join(words)}: {'sent' if silent else 'all have answered'}."], silent)


@app.command(rich_help_panel=PANEL)
def preflight(bundle: BundleFolder, wait: _Wait = 0.0, as_json: AsJson = False) -> None:
    """Ask the running station whether every machine is fit to start, and what is wrong. Nothing arms."""
    status = _ask_until(bundle, (), wait, lambda status: status["unfit"])
    lines = status["unfit"] or [f"Every machine is fit. To take off: meshflock order {bundle} start"]
    finish(as_json, status, lines, status["unfit"] and "the swarm may not start")


@app.command(rich_help_panel=PANEL)
def status(
    bundle: BundleFolder,
    watch: Annotated[bool, typer.Option("--watch", help="Keep showing it. The space bar holds the swarm.")] = False,
    until: Annotated[
        str | None, typer.Option(metavar="STAGE", help=f"First wait for the swarm to be {', '.join(_AIMS)}.")
    ] = None,
    wait: _Wait = 600.0,
    as_json: AsJson = False,
) -> None:
    """Show how a running program stands; for the station, every machine."""
    import rich

    from meshflock.deploy.programs import view
    from meshflock.deploy.programs.control import ask

    def has_not_come(answer: dict[str, Any]) -> bool:
        return until is not None and until not in (answer["stage"], "settled" * answer["settled"])

    if until is not None and until not in _AIMS:
        raise InputError(f"--until {until!r} is no stage. {did_you_mean(until, _AIMS)}")
    answer = _ask_until(bundle, (), wait, has_not_come) if until else ask(bundle)
    if watch and not as_json:
        with contextlib.suppress(KeyboardInterrupt):
            view.watch(bundle, threading.Event())
    elif not as_json:
        rich.print(view.render(answer))
    finish(as_json, answer, (), f"the swarm is not {until} yet" if has_not_come(answer) else None)


def _ask_until(
    station: Path, words: Sequence[str], wait_s: float, goes_on: Callable[[dict[str, Any]], object]
) -> dict[str, Any]:
    """Give the order, if there is one, then ask for the status as long as `goes_on` finds a reason to."""
    from meshflock.deploy.programs.control import ask
    from meshflock.deploy.programs.manifest import Manifest

    if Manifest.of(station).program != "station":
        raise InputError(f"only the station takes this, and {station} is another machine's bundle.")
    deadline, silent = time.monotonic() + wait_s, False
    while True:
        try:
            status, words = ask(station, *words), ()
            if not goes_on(status) or time.monotonic() >= deadline:
                return status
        except BackendError:  # It may be starting, or starting again.
            if time.monotonic() >= deadline:
                raise
            if not silent:
                typer.echo("Waiting for the station's program.", err=True)
            silent = True
        time.sleep(_LOOKS_EVERY_S)
