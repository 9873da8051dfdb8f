"""The commands about relay learning."""

from pathlib import Path
from typing import Annotated

import typer

from meshflock.cli.apps import app
from meshflock.cli.common import AsJson, Seed, finish
from meshflock.core.errors import InputError
from meshflock.core.wording import counted, listed


def _wall(text: str) -> list[float]:
    try:
        return [float(number) for number in text.split(",")]
    except ValueError:
        raise InputError(f"--wall {text!r} is not numbers. Give x1,y1,x2,y2 in metres.") from None


@app.command()
def relay(
    devices: Annotated[Path, typer.Argument(metavar="DEVICES", help="A CSV with the header id,x,y,z.")],
    wall: Annotated[
        list[str] | None, typer.Option(metavar="X1,Y1,X2,Y2", help="Cuts ground links; may be repeated.")
    ] = None,
    rounds: Annotated[int, typer.Option(metavar="N", help="Rounds of learning.")] = 200,
    speed: Annotated[float, typer.Option(metavar="M_PER_ROUND", help="How far the relay flies in a round.")] = 5.0,
    planner: Annotated[
        str, typer.Option(metavar="NAME", help="The waypoint planner: fair, or paper for eq. 18.")
    ] = "fair",
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Fly a relay over ground devices while they learn one model together."""
    from meshflock.relay.api import relay
    from meshflock.scenario.readers import read_formation

    walls = [_wall(text) for text in wall or ()]
    result = relay(
        read_formation(devices), walls=walls, rounds=rounds, speed_m_per_round=speed, planner=planner, seed=seed
    )
    if len(result.groups) > 1:
        groups = "; ".join(listed(group) for group in result.groups)
        typer.echo(f"warning: the relay never joined these groups of devices, which learned apart: {groups}", err=True)
    scores = f"worst device {result.worst_device_accuracy:.1%}, mean model {result.accuracy:.1%}"
    finish(as_json, result.as_json(), [f"After {counted(rounds, 'round')}: {scores}."])
