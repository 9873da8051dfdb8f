"""How long work looks in a terminal."""

import contextlib
import time
from collections.abc import Iterator
from datetime import timedelta

import typer
from rich import progress as bars
from rich.console import Console

from meshflock.core.progress import Progress

_LINE_EVERY_S, _PACE_OVER_S = 30.0, 3600.0


@contextlib.contextmanager
def progress_bars() -> Iterator[Progress]:
    """A bar for each task on standard error; where that is no terminal, a line each tenth or half minute."""
    console = Console(stderr=True)
    columns = bars.TextColumn("{task.description}", markup=False), bars.BarColumn(), bars.MofNCompleteColumn()
    tasks: dict[str, bars.TaskID] = {}
    lines: dict[str, tuple[int, float]] = {}

    def show(task: str, done: int, total: int) -> None:
        if task not in tasks:
            tasks[task] = shown.add_task(task)
        shown.update(tasks[task], completed=done, total=total)
        tenth, (last_tenth, last_s) = 10 * done // max(total, 1), lines.get(task, (-1, 0.0))
        if not console.is_terminal and (tenth != last_tenth or time.monotonic() > last_s + _LINE_EVERY_S):
            lines[task], left_s = (tenth, time.monotonic()), shown.tasks[tasks[task]].time_remaining
            typer.echo(f"{task}: {done}/{total}" + (f", {timedelta(seconds=left_s)} left" if left_s else ""), err=True)

    with bars.Progress(
        *columns,
        bars.TimeRemainingColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
        speed_estimate_period=_PACE_OVER_S,
    ) as shown:
        yield show
