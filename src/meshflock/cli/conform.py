"""The command that checks a plug-in."""

import contextlib
import sys
from typing import Annotated, Literal

import typer

from meshflock.cli.apps import app
from meshflock.cli.common import AsJson, finish
from meshflock.cli.plugin_options import Parameters, Weights, by_name


@app.command()
def conform(
    kind: Annotated[
        Literal["policy", "healing-planner", "relay-planner", "channel-model"],
        typer.Argument(metavar="KIND", help="policy, healing-planner, relay-planner or channel-model."),
    ],
    name: Annotated[str, typer.Argument(metavar="NAME", help="The name of its entry point.")],
    weights: Weights = None,
    parameters: Parameters = None,
    as_json: AsJson = False,
) -> None:
    """Check that an installed plug-in keeps its contract."""
    from meshflock.conformance.api import ConformanceError, check

    try:
        with contextlib.redirect_stdout(sys.stderr):  # A plug-in in the making may print.
            cases = check(kind, name, weights=weights, parameters=by_name("--parameter", parameters))
    except ConformanceError as error:
        finish(as_json, {"ok": False, "reason": str(error)}, [f"{name} does not conform."], str(error))
    else:
        lines = [f"{name} conforms, with:", *(f"  {case}" for case in cases)]
        finish(as_json, {"ok": True, "reason": None, "cases": cases}, lines)
