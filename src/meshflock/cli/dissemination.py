"""The commands about spreading data."""

from typing import Annotated, Literal

import typer

from meshflock.cli.apps import app
from meshflock.cli.common import AsJson, FormationFile, Range, Seed, finish, split_ids
from meshflock.core.wording import counted


@app.command()
def disseminate(
    formation: FormationFile,
    holders: Annotated[list[str], typer.Option(metavar="IDS", help="Packet k starts on the k-th id, such as 0,4,4.")],
    range_m: Range,
    payload: Annotated[
        Literal["coded", "bundle"], typer.Option(help="One coded packet a frame, or all that the sender holds.")
    ] = "coded",
    start: Annotated[Literal["known", "cold"], typer.Option(help="Whether UAVs know the formation.")] = "known",
    method: Annotated[
        str | None, typer.Option(metavar="NAME", help="The policy.", show_default="schedule; turns if cold")
    ] = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Spread packets to every UAV of a hovering formation, and count the slots."""
    from meshflock.dissemination.api import disseminate
    from meshflock.scenario.readers import read_formation

    ids = split_ids("--holders", holders)
    result = disseminate(
        read_formation(formation), ids, range_m, payload=payload, start=start, method=method, seed=seed
    )
    cost = f"{counted(result.slots, 'slot')} and {counted(sum(map(len, result.phases)), 'frame')}"
    line = f"{cost} for {counted(len(ids), 'packet')} ({result.method}, {payload})."
    finish(as_json, result.as_json(), [line], result.reason)
