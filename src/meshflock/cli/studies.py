"""How long work and its findings look in a terminal."""

import contextlib
import time
from collections.abc import Callable, Iterator
from datetime import timedelta
from pathlib import Path

import typer
from rich import box
from rich import progress as bars
from rich.console import Console
from rich.table import Table as TextTable
from rich.text import Text

from meshflock.cli.common import finish, new_folder
from meshflock.core.folders import claimed
from meshflock.core.progress import Progress
from meshflock.experiments.study import PAGE, RESULTS, Study, Table, cell_text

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


def table_text(table: Table) -> str:
    grid = TextTable(box=box.MARKDOWN)
    for index, column in enumerate(table.columns):
        grid.add_column(Text(column), justify="right" if index else "left")
    for row in table.rows:
        grid.add_row(*(Text(cell_text(cell)) for cell in row))
    console = Console(width=400, color_system=None)
    with console.capture() as captured:
        console.print(grid)
    return f"{table.title}\n\n{captured.get().strip()}\n\n{table.method}".strip() + "\n"


def run_study(
    name: str, work: Callable[[Progress], Study], out: Path | None, overwrite: bool, as_json: bool, *files: str
) -> Study:
    """Do the work, write its page and JSON, and print its tables. `files` are those that the work may write."""
    out = out or new_folder(f"bench-{name}")
    with claimed(out, (RESULTS, PAGE, *files), overwrite), progress_bars() as progress:
        study = work(progress)
        study.write(out)
    finish(as_json, study.as_json(), [*map(table_text, study.tables), f"Page: {(out / PAGE).resolve()}"])
    return study
