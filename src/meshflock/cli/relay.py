"""The commands about relay learning."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from meshflock.cli.apps import app, bench
from meshflock.cli.common import AsJson, Out, Overwrite, Seed, finish, new_folder, split_numbers, warn
from meshflock.core.wording import counted, listed
from meshflock.scenario.limits import MAX_DEVICES
from meshflock.scenario.relay_defaults import ALTITUDE_M, MOST_ROUNDS, PLANNER, ROUNDS, SPEED, Split

Walls = Annotated[
    list[str] | None, typer.Option("--wall", metavar="X1,Y1,X2,Y2", help="Cuts ground links; may be repeated.")
]
Data = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="A folder with FashionMNIST's IDX files.", show_default="built-in digits"),
]


@app.command()
def relay(
    devices: Annotated[Path, typer.Argument(metavar="DEVICES", help="A CSV with the header id,x,y,z.")],
    walls: Walls = None,
    rounds: Annotated[int, typer.Option(metavar="N", help="Rounds of learning.")] = ROUNDS,
    speed: Annotated[float, typer.Option(metavar="M_PER_ROUND", help="How far the relay flies in a round.")] = SPEED,
    altitude: Annotated[float, typer.Option(metavar="M", help="Its height above the devices' mean.")] = ALTITUDE_M,
    relays: Annotated[int, typer.Option(metavar="N", help="Relays that share the work; 0 for no UAV.")] = 1,
    planner: Annotated[
        str, typer.Option(metavar="NAME", help="tour, paper (eq. 18), midpoints, barycentre or connectivity.")
    ] = PLANNER,
    learner: Annotated[
        Literal["corrected", "dsgd", "federated", "connected"] | None,
        typer.Option(help="How the devices learn.", show_default="corrected under the tour, else dsgd"),
    ] = None,
    task: Annotated[Path | None, typer.Option(metavar="FILE", help="A Python file with your model and data.")] = None,
    data: Data = None,
    split: Annotated[Split, typer.Option(help="The classes that each group of devices has images of.")] = "iid",
    stragglers: Annotated[float, typer.Option(metavar="CHANCE", help="That a device skips a round's step.")] = 0.0,
    staleness: Annotated[int, typer.Option(metavar="ROUNDS", help="The age of the model that a gradient is of.")] = 0,
    seed: Seed = 0,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Save each device's weights.", show_default="with --task, a new one in runs/"),
    ] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Fly a relay over ground devices while they learn one model together."""
    from meshflock.relay.api import relay
    from meshflock.relay.weights import WEIGHTS
    from meshflock.scenario.readers import read_formation

    out = out or (new_folder("relay") if task else None)
    result = relay(
        read_formation(devices),
        walls=[split_numbers("--wall", text) for text in walls or ()],
        rounds=rounds,
        speed_m_per_round=speed,
        altitude_m=altitude,
        relays=relays,
        planner=planner,
        learner=learner,
        task=task,
        data=data,
        split=split,
        stragglers=stragglers,
        staleness=staleness,
        seed=seed,
        out=out,
        overwrite=overwrite,
    )
    if len(result.groups) > 1:
        groups = "; ".join(listed(group) for group in result.groups)
        warn([f"these groups of devices were never joined, and learned apart: {groups}"])
    for name, count in result.left_out.items():
        warn([f"{counted(count, 'update')} of device {name} left out as not finite."])
    style = ".4g" if task else ".1%"
    scores = f"worst device {result.worst_device_accuracy:{style}}, mean model {result.accuracy:{style}}"
    lines = [f"After {counted(rounds, 'round')}: {scores}."]
    if result.carried:
        lines.append("The groups lie further apart than the relay can span, so it carried a model between them.")
    if out:
        lines.append(f"Weights: {(out / WEIGHTS).resolve()}")
    cut_off = listed([name for group in result.unreachable for name in group])
    missed = cut_off and f"no relay at this height can reach {cut_off}. Change --altitude."
    finish(as_json, result.as_json(), lines, missed)


@bench.command("relay")
def bench_relay(
    data: Data = None,
    devices: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The layout to learn on.", show_default="a new one each seed")
    ] = None,
    walls: Walls = None,
    field: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A layout of far villages.", show_default="a new one each seed")
    ] = None,
    parts: Annotated[
        list[str] | None,
        typer.Option("--part", metavar="NAME", help="paper, mixing, rounds, field or speed.", show_default="all"),
    ] = None,
    seeds: Annotated[int, typer.Option(metavar="N", min=1, help="Runs of each method.")] = 5,
    layouts: Annotated[int, typer.Option(metavar="N", min=1, help="Layouts for the mixing rate.")] = 64,
    rounds: Annotated[int, typer.Option(metavar="N", min=1, max=MOST_ROUNDS, help="Rounds of each run.")] = 500,
    crowd: Annotated[
        int, typer.Option(metavar="N", min=1, max=MAX_DEVICES, help="Devices in the larger timing.")
    ] = 500,
    out: Out = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Redraw the relay paper's figures, and compare our tour and learner with its method."""
    from meshflock.cli.studies import run_study
    from meshflock.experiments.relay.cases import Cases
    from meshflock.experiments.relay.study import relay_study

    cases = Cases.of(
        data, devices, [split_numbers("--wall", text) for text in walls or ()], field, seeds, layouts, rounds, crowd
    )
    run_study("relay", partial(relay_study, cases, parts), out, overwrite, as_json)
