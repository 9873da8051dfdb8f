"""The options that say who does the work."""

from typing import Annotated

import typer

MOST_WORKERS = 4096

Address = Annotated[
    str | None,
    typer.Option(metavar="HOST:PORT", help="Work on this running Ray cluster, or `auto`.", show_default="this machine"),
]
TrainingWorkers = Annotated[
    int | None,
    typer.Option(metavar="N", min=1, max=MOST_WORKERS, help="Processes that run episodes.", show_default="none"),
]
