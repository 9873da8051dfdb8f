"""The command that plans one healing."""

import math
from typing import Annotated

import typer

from meshflock.cli.apps import app
from meshflock.cli.common import AsJson, FormationFile, Range, finish, split_ids
from meshflock.core.wording import counted


@app.command()
def heal(
    formation: FormationFile,
    range_m: Range,
    lost: Annotated[
        list[str] | None, typer.Option(metavar="IDS", help="The ids of the lost UAVs, such as 3,17.")
    ] = None,
    speed: Annotated[float, typer.Option(metavar="M_S", help="Metres a second; a step is one second.")] = 1.0,
    margin: Annotated[
        float | None, typer.Option(metavar="M", help="Slack on every needed link.", show_default="5% of the range")
    ] = None,
    separation: Annotated[
        float | None,
        typer.Option(metavar="M", help="Kept between UAVs on the way.", show_default="5 m, or the least spacing"),
    ] = None,
    method: Annotated[str, typer.Option(metavar="NAME", help="The healing planner.")] = "direct",
    lost_have_fallen: Annotated[
        bool, typer.Option("--lost-have-fallen", help="Let survivors fly through the lost UAVs' places.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Plan the quickest straight flights that reconnect the survivors."""
    from meshflock.healing.api import heal
    from meshflock.scenario.readers import read_formation

    read = read_formation(formation)
    healing = heal(
        read,
        split_ids("--lost", lost or ()),
        range_m,
        speed_m_s=speed,
        margin_m=margin,
        separation_m=separation,
        method=method,
        lost_are_obstacles=not lost_have_fallen,
    )
    starts = dict(zip(read.ids, read.positions.tolist(), strict=True))
    moves = [
        f"  {name} flies {flight:.2f} m to ({', '.join(f'{value:.2f}' for value in target)})"
        for name, target in healing.targets.items()
        if (flight := math.dist(starts[name], target))
    ]
    headline = (
        f"{len(moves)} of {counted(len(healing.targets), 'survivor')} to move: {counted(healing.steps, 'step')} "
        f"at {speed:g} m/s, against a lower bound of {healing.lower_bound}."
    )
    finish(as_json, healing.as_json(), [headline, *moves], healing.reason)
