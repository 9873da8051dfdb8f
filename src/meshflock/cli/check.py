"""The command that reads a file without flying it."""

import math
import textwrap
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from meshflock.cli.apps import app
from meshflock.cli.common import AsJson, finish, warn, write_file
from meshflock.core.errors import InputError
from meshflock.core.wording import counted, listed

if TYPE_CHECKING:
    from meshflock.scenario.check import Checked

_CAPTION_CHARACTERS = 135


@app.command()
def check(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A scenario, a table, a fleet, a plan, a waypoint file or GeoJSON.")
    ],
    range_m: Annotated[
        float | None,
        typer.Option("--range", metavar="M", help="The radio's range.", show_default="the scenario's, or 120"),
    ] = None,
    fence: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A file of fences to hold the positions against.")
    ] = None,
    draw: Annotated[Path | None, typer.Option(metavar="FILE.svg", help="Draw what was read, from above.")] = None,
    as_json: AsJson = False,
) -> None:
    """Say what a file holds, and whether its swarm is connected and inside the fence, without flying it."""
    from meshflock.scenario.check import check
    from meshflock.sim.needs import require_needs

    if draw and draw.suffix.lower() != ".svg":
        raise InputError(f"--draw writes SVG, and {draw} is not named so. End the name in .svg.")
    checked = check(file, range_m, fence)
    warn(checked.warnings)
    if checked.resolved:
        require_needs(checked.resolved)
    lines = [f"{file}: {checked.kind}.", *_places(checked), *_network(checked), *_mission(checked)]
    if draw:
        from meshflock.results.sketch import sketch

        write_file(draw, sketch(checked, [part for line in lines for part in textwrap.wrap(line, _CAPTION_CHARACTERS)]))
        lines.append(f"Drawing: {draw.resolve()}")
    trespassing = listed(list(dict.fromkeys([*checked.outside_fence, *checked.in_no_fly])))
    finish(as_json, checked.as_json(), lines, trespassing and f"{trespassing} may not start there.")


def _places(checked: "Checked") -> Iterator[str]:
    if formation := checked.formation:
        heights = _span(formation.positions[:, 2].tolist())
        yield f"{counted(len(formation), 'position')}, {heights} high: {listed(formation.ids)}."
    if origin := checked.origin:
        yield "Origin: latitude {:.7f}, longitude {:.7f}, {:g} m above sea level.".format(*origin)
    if len(route := checked.route):
        level_m = sum(math.dist(*leg) for leg in pairwise(route[:, :2].tolist()))
        known = [height for height in route[:, 2].tolist() if not math.isnan(height)]
        heights = f"{_span(known)} high" if known else "with no height"
        yield f"Route: {counted(len(route), 'waypoint')} over {level_m:,.0f} m, {heights}."
    if any(checked.zones):
        fence = f"A fence of {len(checked.fence)} corners" if checked.fence else "No fence"
        yield f"{fence}, and {counted(len(checked.zones.no_fly), 'no-fly zone')}."
    elif not formation:
        yield "No fence."
    if formation and checked.fence:
        outside = checked.outside_fence
        yield f"Outside the fence: {listed(outside)}." if outside else "All start inside the fence."
    if checked.in_no_fly:
        yield f"Inside a no-fly zone: {listed(checked.in_no_fly)}."


def _span(heights_m: list[float]) -> str:
    low, high = min(heights_m), max(heights_m)
    return f"{low:g} m" if low == high else f"{low:g} to {high:g} m"


def _network(checked: "Checked") -> Iterator[str]:
    from meshflock.scenario.robustness import MOST_LOSSES

    if checked.least_spacing_m is None:
        return
    yield f"Least spacing {checked.least_spacing_m:g} m; connected from a range of {checked.connecting_range_m:g} m."
    at_range = f"at a range of {_span(checked.ranges_m.tolist())}"
    if checked.cluster_count > 1:
        yield f"Not connected {at_range}: {checked.cluster_count} clusters."
    elif weakest := checked.weakest:
        losses = "1 loss" if len(weakest) == 1 else f"{len(weakest)} losses"
        yield f"Connected {at_range}. {losses} would split it, such as {listed(weakest)}."
    elif len(checked.formation) - 2 <= MOST_LOSSES:
        yield f"Connected {at_range}. No losses would split it, since each hears every other."
    else:
        yield f"Connected {at_range}. No {MOST_LOSSES} losses would split it."


def _mission(checked: "Checked") -> Iterator[str]:
    if (overview := checked.scenario) and checked.resolved:
        counts = (overview.files, "file"), (overview.strikes, "strike"), (overview.devices, "ground device")
        yield f"{', '.join(counted(*count) for count in counts)}."
        if (relay := checked.resolved.settings.relay) and relay.task:
            yield f"Flying it runs the Python in {relay.task}, which this check did not."
