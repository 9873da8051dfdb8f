"""The commands that run a sweep, and that time one."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from meshflock.cli.apps import app, bench
from meshflock.cli.common import AsJson, Out, Overwrite, finish
from meshflock.cli.workers import MOST_WORKERS, Address
from meshflock.core.errors import InputError, MeshflockError
from meshflock.core.wording import counted

if TYPE_CHECKING:
    from meshflock.experiments.sweep.sweep import Sweep


@app.command()
def sweep(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A sweep file.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The folder for results.", show_default="runs/sweep-STEM")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=MOST_WORKERS, help="Cases at once.", show_default="one a core")
    ] = None,
    address: Address = None,
    update: Annotated[
        bool, typer.Option("--update", help="Accept a changed sweep, and keep the cases that it does not touch.")
    ] = False,
    retry_failed: Annotated[bool, typer.Option("--retry-failed", help="Run the failed cases again.")] = False,
    overwrite: Overwrite = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check the file and count its cases.")] = False,
    case: Annotated[
        str | None, typer.Option(metavar="ID", help="Replay one case. A mission writes its results to --out.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Vary settings over methods and paired seeds, and compare the results. Run it again to resume."""
    from meshflock.cli.progress import progress_bars
    from meshflock.cli.studies import table_text
    from meshflock.experiments.sweep.journal import tally
    from meshflock.experiments.sweep.load import load_sweep
    from meshflock.experiments.sweep.run import PAGE, run_sweep

    loaded = load_sweep(file)
    if dry_run:
        inputs = list(loaded.inputs.digests)
        facts = {"cases": loaded.size, "methods": loaded.methods, "inputs": inputs}
        line = (
            f"{counted(loaded.size, 'case')} of {', '.join(loaded.methods)}, with {counted(len(inputs), 'input file')}."
        )
        return finish(as_json, facts, [line])
    if case is not None:
        if workers or address or update or retry_failed or overwrite:
            raise InputError("--case runs one case on this machine. Give it no option but --out and --json.")
        return _replay(loaded, case, out, as_json)
    out = out or Path("runs", f"sweep-{file.stem}")
    try:
        with progress_bars() as progress:
            swept = run_sweep(
                loaded,
                out,
                workers=workers,
                address=address,
                update=update,
                retry_failed=retry_failed,
                overwrite=overwrite,
                progress=progress,
            )
    except KeyboardInterrupt:
        cure = "Run it again, without --overwrite, to resume."
        raise MeshflockError(f"the sweep was interrupted, and {out} keeps its finished cases. {cure}") from None
    lines = [*map(table_text, swept.overview), tally(swept.records), f"Report: {(out / PAGE).resolve()}"]
    failed = swept.failed and f"{counted(len(swept.failed), 'case')} failed. The report has each cause and command."
    return finish(as_json, swept.as_json(), lines, failed or None)


def _replay(loaded: "Sweep", name: str, out: Path | None, as_json: bool) -> None:
    from meshflock.experiments.sweep.run import replay

    case = loaded.case(name)
    record = replay(loaded, case, out)
    if record.trace:
        typer.echo(record.trace, err=True)
    metrics = [f"  {metric}: {value:g}" for metric, value in record.metrics.items()]
    finish(
        as_json,
        {"case": name, **record._asdict()},
        [f"{loaded.described(case)}: {record.status}", *metrics],
        record.cause,
    )


@bench.command("sweep")
def bench_sweep(
    workers: Annotated[int, typer.Option(metavar="N", min=2, max=MOST_WORKERS, help="To compare with one.")] = 2,
    seeds: Annotated[int, typer.Option(metavar="N", min=1, max=100_000, help="Each makes five cases.")] = 600,
    out: Out = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Time one sweep on one worker and on several."""
    from meshflock.cli.studies import run_study
    from meshflock.experiments.sweep.scaling import study

    run_study("sweep", partial(study, workers, seeds), out, overwrite, as_json)
