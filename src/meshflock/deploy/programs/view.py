"""How a program's status looks in a terminal."""

import contextlib
import os
import select
import sys
import termios
import threading
import tty
from collections.abc import Iterator
from pathlib import Path

from rich.console import Group, RenderableType
from rich.live import Live
from rich.table import Table
from rich.text import Text

from meshflock.core.errors import BackendError, MeshflockError
from meshflock.core.wording import listed
from meshflock.deploy.programs.control import Status, ask

_REFRESH_S, _PATIENCE_S = 0.25, 1.0


def troubles(machine: Status) -> list[str]:
    """Clauses, each of which follows the machine's name."""
    flags = {
        "is revoked": machine["revoked"],
        "has not answered": not machine["answered"],
        "is held lost": machine["lost"],
        "lacks the new key": machine["unkeyed"],
    }
    return [*(text for text, is_so in flags.items() if is_so), *machine["problems"]]


def render(status: Status) -> RenderableType:
    link, parts = status["link"], [f"{status['program']} {status['id']}".replace("station station", "station")]
    parts += [status[key] for key in ("stage", "activity") if key in status]
    if status["epoch"]:
        parts.append(f"{status['time'] - status['epoch']:.0f} s")
    parts.append("slots kept" if link["slotted"] else "clock off, so no slots")
    if dropped := [f"{count:,} {cause}" for cause, count in sorted(link["dropped"].items())]:
        parts.append(f"dropped: {listed(dropped)}")
    lines: list[RenderableType] = [Text(" | ".join(parts), "bold")]
    if not status["recording"]:
        lines.append(Text("The disk is full, so nothing is being recorded.", "red"))
    if link["dropped"].get("forged"):
        lines.append(Text("Forged frames may also come from a machine with another deployment's bundle.", "yellow"))
    lines += [Text(f"It {problem}.", "red") for problem in status.get("problems", ())]
    if "machines" in status:
        lines += [*map(Text, status["news"]), _table(status)]
    return Group(*lines)


def _table(status: Status) -> Table:
    table = Table("id", "doing", "east", "north", "up", "battery", "files", "heard", "trouble", box=None)
    # Those in trouble come first, since a large swarm does not fit on the screen.
    for machine in sorted(status["machines"], key=lambda machine: not troubles(machine)):
        battery, heard_s = machine["battery_percent"], machine["heard_s"]
        cells = [
            machine["id"],
            machine["activity"],
            *([f"{metres:.1f}" for metres in machine["place"]] if machine["place"] else [""] * 3),
            "" if battery is None else f"{battery:.0f}%",
            "" if machine["files"] is None else f"{machine['files']}/{status['files']}",
            "never" if heard_s is None else f"{heard_s:.1f} s ago",
            "; ".join(troubles(machine)),
        ]
        table.add_row(*map(Text, cells), style="red" if troubles(machine) else "")
    return table


@contextlib.contextmanager
def _single_keys() -> Iterator[bool]:
    """Gives whether there is a keyboard."""
    with contextlib.ExitStack() as stack:
        if sys.stdin.isatty():
            stack.callback(termios.tcsetattr, sys.stdin, termios.TCSADRAIN, termios.tcgetattr(sys.stdin))
            tty.setcbreak(sys.stdin)
        yield sys.stdin.isatty()


def watch(bundle: Path, ending: threading.Event) -> None:
    """Show the bundle's program until `ending` is set, also while it restarts. The space bar orders a hold."""
    with _single_keys() as has_keys, Live(auto_refresh=False, vertical_overflow="ellipsis") as live:
        wants_hold = False
        while not ending.is_set():
            try:
                status = ask(bundle, *["hold"] * wants_hold, patience_s=_PATIENCE_S)
                hint = [Text("Space holds the swarm.", "dim")] * (has_keys and "machines" in status)
                shown, wants_hold = Group(*hint, render(status)), False
            except MeshflockError as error:
                wants_hold &= isinstance(error, BackendError)
                shown = Group(Text(f"{error}{' The hold is waiting for it.' * wants_hold}", "red"))
            live.update(shown, refresh=True)
            if select.select([sys.stdin] * has_keys, [], [], _REFRESH_S)[0]:
                wants_hold |= b" " in os.read(sys.stdin.fileno(), 1024)
