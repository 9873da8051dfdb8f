"""The commands that write what was flown or planned in other programs' formats."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from meshflock.cli.apps import app
from meshflock.cli.common import AsJson, finish, warn, write_file
from meshflock.core.errors import InputError
from meshflock.core.folders import claimed
from meshflock.core.wording import counted, listed

if TYPE_CHECKING:
    from meshflock.results.exports.flights import Flights
    from meshflock.scenario.contents import Place

export = typer.Typer(help="Write plans, tracks and topologies for other programs.", no_args_is_help=True)
app.add_typer(export, name="export")

Source = Annotated[
    Path, typer.Argument(metavar="SOURCE", help="A results folder, or a file with the JSON of `heal` or `relay`.")
]
Starts = Annotated[Path | None, typer.Option(metavar="FILE", help="The file that `heal` or `relay` was given.")]
Origin = Annotated[
    str | None,
    typer.Option(metavar="LAT,LON,ALT|FILE", help="Where on Earth (0, 0, 0) is.", show_default="the source's"),
]
Speed = Annotated[
    float | None, typer.Option(metavar="M_S", help="For JSON, the speed to fly at.", show_default="the planned one")
]
OutFile = Annotated[Path, typer.Option(metavar="FILE", help="The file to write.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what --out holds.")]


@export.command()
def plans(
    source: Source,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write them to.")],
    formation: Starts = None,
    origin: Origin = None,
    speed: Speed = None,
    tolerance: Annotated[
        float, typer.Option(metavar="M", min=0.001, max=1000, help="How far a plan may stray from the track.")
    ] = 0.1,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Write a QGroundControl plan for each vehicle: its healing flight, route or relay tour."""
    from meshflock.results.exports.plans import plan_name, plans
    from meshflock.scenario.airspace import ON_GROUND_M

    flights = _on_earth(source, formation, origin, speed)
    written = dict(plans(flights, tolerance))
    if flights.destroyed:
        warn([f"those that were destroyed get no plan: {listed(sorted(flights.destroyed))}."])
    if low := [name for name in written if flights.tracks[name][-1, 3] <= ON_GROUND_M]:
        warn([f"these end on or under the ground, so their plans are not fit to fly: {listed(low)}."])
    paths = {name: out / plan_name(name) for name in written}
    # A plan left from another export could be flown beside these.
    with claimed(out, [path.name for path in out.glob("*.plan")], overwrite):
        for name, plan in written.items():
            write_file(paths[name], plan)
    lines = [f"{counted(len(paths), 'plan')} in {out.resolve()}"]
    finish(as_json, {"plans": {name: str(path) for name, path in paths.items()}}, lines)


@export.command()
def tracks(
    source: Source,
    out: OutFile,
    formation: Starts = None,
    origin: Origin = None,
    speed: Speed = None,
    overwrite: Overwrite = False,
) -> None:
    """Write every vehicle's track as GeoJSON."""
    from meshflock.results.exports.geojson import tracks_geojson

    _write(out, tracks_geojson(_on_earth(source, formation, origin, speed)), overwrite)


@export.command()
def topology(
    source: Annotated[
        Path, typer.Argument(metavar="SOURCE", help="A results folder, the JSON of `heal`, a formation or a scenario.")
    ],
    out: OutFile,
    at: Annotated[float | None, typer.Option(metavar="S", help="The instant.", show_default="the end")] = None,
    range_m: Annotated[
        float | None, typer.Option("--range", metavar="M", help="The radio's range.", show_default="the source's")
    ] = None,
    formation: Starts = None,
    overwrite: Overwrite = False,
) -> None:
    """Write the UAVs and their links at one instant as GraphML."""
    from meshflock.results.exports.flights import is_result, standing
    from meshflock.results.exports.graphml import topology_graphml

    flights = _flights(source, formation) if formation or is_result(source) else standing(source)
    _write(out, topology_graphml(flights, at, range_m), overwrite)


def _flights(source: Path, formation: Path | None, origin: str | None = None, speed: float | None = None) -> "Flights":
    from meshflock.results.exports.flights import read_flights

    flights = read_flights(source, formation, _origin(origin) if origin else None, speed)
    warn(flights.warnings)
    return flights


def _on_earth(source: Path, formation: Path | None, origin: str | None, speed: float | None) -> "Flights":
    flights = _flights(source, formation, origin, speed)
    # Files give 0 when they do not know the altitude. Only one that was typed is surely meant.
    if flights.frame.altitude_m == 0 and (not origin or Path(origin).is_file()):
        warn(["the ground is put at sea level. Pass --origin LAT,LON,ALT with its altitude before you fly these."])
    return flights


def _origin(text: str) -> "Place":
    from meshflock.scenario.contents import Place
    from meshflock.scenario.formats.numbers import degrees
    from meshflock.scenario.layout import read_layout
    from meshflock.scenario.points import Cell, metres

    if Path(text).is_file():
        if (frame := read_layout(Path(text)).origin) is None:
            raise InputError(f"--origin {text} has no latitude and longitude. Name a file that has, or give numbers.")
        return Place(text, *frame, "sea")
    if len(cells := [Cell(part.strip(), "--origin") for part in text.split(",")]) != 3:
        raise InputError(f"--origin {text!r} is neither a file nor three numbers. Write it like 47.3977,8.5456,488.")
    return Place("--origin", degrees(cells[0], "NS"), degrees(cells[1], "EW"), metres(cells[2]), "sea").checked()


def _write(out: Path, content: bytes, overwrite: bool) -> None:
    if out.exists() and not overwrite:
        raise InputError(f"{out} exists. Choose another --out, or pass --overwrite to replace it.")
    write_file(out, content)
    typer.echo(f"Wrote {out.resolve()}")
