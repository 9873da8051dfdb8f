"""How a benchmark is run, and how its findings look in a terminal."""

from collections.abc import Callable
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table as TextTable
from rich.text import Text

from meshflock.cli.common import finish, new_folder
from meshflock.cli.progress import progress_bars
from meshflock.core.folders import claimed
from meshflock.core.progress import Progress
from meshflock.experiments.study import PAGE, RESULTS, Study, Table, cell_text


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
