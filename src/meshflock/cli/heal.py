"""The commands that plan one healing, and that compare the healing methods."""

import math
from typing import Annotated

import typer

from meshflock.cli.apps import app, bench
from meshflock.cli.common import (
    AsJson,
    FormationFile,
    Out,
    Overwrite,
    Range,
    Seed,
    finish,
    split_ids,
    split_numbers,
)
from meshflock.cli.plugin_options import Weights, by_name
from meshflock.core.errors import InputError
from meshflock.core.wording import counted

_LIMITS, _FLEET = "Where UAVs may fly", "UAVs that differ"
_CORNERS = "X1,Y1,X2,Y2,..."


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
    method: Annotated[
        str, typer.Option(metavar="NAME", help="A planner (direct, addiff-gt) or a baseline (sidr, morphica, ...).")
    ] = "direct",
    weights: Weights = None,
    two_connected: Annotated[
        bool, typer.Option("--two-connected", help="End with a network that survives any one more loss.")
    ] = False,
    pinned: Annotated[
        list[str] | None, typer.Option(metavar="IDS", help="UAVs that must not move.", rich_help_panel=_FLEET)
    ] = None,
    own_speed: Annotated[
        list[str] | None, typer.Option(metavar="ID=M_S", help="Such as 3=2.5,17=4.", rich_help_panel=_FLEET)
    ] = None,
    own_range: Annotated[
        list[str] | None, typer.Option(metavar="ID=M", help="A link needs both ends in range.", rich_help_panel=_FLEET)
    ] = None,
    fence: Annotated[
        str | None, typer.Option(metavar=_CORNERS, help="A polygon to stay in.", rich_help_panel=_LIMITS)
    ] = None,
    no_fly: Annotated[
        list[str] | None,
        typer.Option(metavar=_CORNERS, help="A polygon to stay out of; repeat for more.", rich_help_panel=_LIMITS),
    ] = None,
    floor: Annotated[
        float | None,
        typer.Option(metavar="M", help="The least height.", show_default="the lowest UAV's", rich_help_panel=_LIMITS),
    ] = None,
    ceiling: Annotated[
        float | None, typer.Option(metavar="M", help="The greatest height.", rich_help_panel=_LIMITS)
    ] = None,
    avoid_lost: Annotated[
        bool | None,
        typer.Option(
            "--lost-may-hover/--lost-have-fallen",
            help="Whether to keep the separation from the lost UAVs' places.",
            show_default="keep it if a plan can",
            rich_help_panel=_LIMITS,
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Plan the quickest straight flights that reconnect the survivors."""
    from meshflock.healing.api import heal
    from meshflock.scenario.healers import BASELINES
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
        weights=weights,
        pinned=split_ids("--pinned", pinned or ()),
        own_speeds_m_s=by_name("--own-speed", own_speed),
        own_ranges_m=by_name("--own-range", own_range),
        two_connected=two_connected,
        fence=None if fence is None else _corners("--fence", fence),
        no_fly=[_corners("--no-fly", zone) for zone in no_fly or ()],
        floor_m=floor,
        ceiling_m=ceiling,
        lost_are_obstacles=avoid_lost,
    )
    if avoid_lost is None and not healing.lost_avoided and method not in BASELINES:
        typer.echo(
            "warning: no plan was found that keeps clear of the lost UAVs, so this one takes them to have fallen. "
            "If they may still be in the air, pass --lost-may-hover.",
            err=True,
        )
    starts = dict(zip(read.ids, read.positions.tolist(), strict=True))
    moves = [
        f"  {name} moves {distance:.2f} m to ({', '.join(f'{value:.2f}' for value in target)})"
        for name, target in healing.targets.items()
        if (distance := math.dist(starts[name], target))
    ]
    headline = (
        f"{len(moves)} of {counted(len(healing.targets), 'survivor')} to move: {counted(healing.steps, 'step')}, "
        f"against a lower bound of {healing.lower_bound}."
    )
    finish(as_json, healing.as_json(), [headline, *moves], healing.reason)


@bench.command("healing")
def bench_healing(
    sizes: Annotated[str, typer.Option(metavar="COUNTS", help="The swarms' sizes.")] = "200,400,1000",
    methods: Annotated[
        str | None, typer.Option(metavar="NAMES", help="Planners and baselines.", show_default="all")
    ] = None,
    damage: Annotated[str, typer.Option(metavar="KINDS", help="The kinds of damage.")] = "scattered,crater",
    losses: Annotated[str, typer.Option(metavar="PERCENTS", help="The shares lost, taken in turn.")] = "25,50,75",
    cases: Annotated[int, typer.Option(metavar="N", min=1, max=100_000, help="For each size and damage.")] = 60,
    slow_cases: Annotated[
        int, typer.Option(metavar="N", min=1, help="The first of those, for the baselines that train.")
    ] = 3,
    seed: Seed = 0,
    out: Out = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Compare the healing planners and baselines on the same split swarms."""
    from meshflock.cli.studies import run_study
    from meshflock.experiments.healing.study import study
    from meshflock.experiments.healing.trials import Design

    design = Design.checked(
        sizes=split_numbers("--sizes", sizes),
        names=None if methods is None else [name.strip() for name in methods.split(",")],
        damages=[kind.strip() for kind in damage.split(",")],
        percents=split_numbers("--losses", losses),
        cases=cases,
        slow_cases=slow_cases,
        seed=seed,
    )
    run_study("healing", lambda progress: study(design, progress), out, overwrite, as_json)


def _corners(option: str, text: str) -> list[tuple[float, float]]:
    numbers = split_numbers(option, text)
    if len(numbers) % 2:
        raise InputError(f"{option} has {len(numbers)} numbers. Give east and north of each corner: {_CORNERS}")
    return list(zip(numbers[::2], numbers[1::2], strict=True))
