"""The commands that read one file, or run one stage alone."""

import math
from pathlib import Path
from typing import Annotated, Literal

import typer

from meshflock.cli.common import AsJson, finish, split_ids
from meshflock.core.errors import InputError
from meshflock.core.wording import counted, listed

FormationFile = Annotated[
    Path, typer.Argument(metavar="FORMATION", help="A CSV with the header id,x,y,z, or Crazyswarm YAML.")
]
Range = Annotated[float, typer.Option("--range", metavar="M", help="The radio's range in metres.")]
Seed = Annotated[int, typer.Option(metavar="N", min=0, help="The seed of every random draw.")]


def check(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A scenario, formation or devices file.")],
    as_json: AsJson = False,
) -> None:
    """Read and validate a file without flying it."""
    from meshflock.scenario.check import check

    checked = check(file)
    lines = [f"{file}: {counted(len(checked.formation), 'position')}"]
    if checked.least_spacing_m is not None:
        lines.append(
            f"Least spacing {checked.least_spacing_m:g} m; connected from a range of {checked.connecting_range_m:g} m."
        )
    if overview := checked.scenario:
        counts = (
            counted(overview.files, "file"),
            counted(overview.strikes, "strike"),
            counted(overview.devices, "ground device"),
        )
        lines.append(
            f"{counted(overview.clusters, 'cluster')} at its range of {overview.range_m:g} m; {', '.join(counts)}."
        )
    finish(as_json, checked.as_json(), lines)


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


def _wall(text: str) -> list[float]:
    try:
        return [float(number) for number in text.split(",")]
    except ValueError:
        raise InputError(f"--wall {text!r} is not numbers. Give x1,y1,x2,y2 in metres.") from None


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
