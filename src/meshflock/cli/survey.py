"""The command that measures real radios."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from meshflock.cli.apps import app
from meshflock.cli.common import AsJson, finish
from meshflock.cli.deploy import PANEL, BundleFolder, OwnOverrides
from meshflock.core.errors import InputError

if TYPE_CHECKING:
    from meshflock.deploy.udp.surveying import Findings

_LONGEST_S = 3600


@app.command(rich_help_panel=PANEL)
def survey(
    bundle: BundleFolder,
    seconds: Annotated[
        int, typer.Option(metavar="N", min=1, max=_LONGEST_S, help="How long. Ctrl-C ends it sooner.")
    ] = 30,
    distance: Annotated[
        float | None, typer.Option(metavar="M", help="How far the other UAV is, if both stand still.")
    ] = None,
    autopilot: Annotated[
        bool, typer.Option("--autopilot", help="Take the position from the autopilot, as the other UAVs must too.")
    ] = False,
    afresh: Annotated[bool, typer.Option("--afresh", help="Forget the distances of earlier surveys.")] = False,
    overrides: OwnOverrides = None,
    as_json: AsJson = False,
) -> None:
    """Measure loss, delay, skew and range. Run it on two or more machines at once."""
    from meshflock.cli.progress import progress_bars
    from meshflock.deploy.programs.bundle import Bundle
    from meshflock.deploy.programs.bundling import machines
    from meshflock.deploy.udp.surveying import run

    if distance is not None and autopilot:
        raise InputError("--distance and --autopilot both say how far the others are. Give one.")
    if distance is not None and not 0 < distance < math.inf:
        raise InputError(f"--distance {distance:g} is no distance. Give the metres between the two UAVs.")
    opened = Bundle.open(bundle, overrides or ())
    with progress_bars() as progress:
        findings = run(opened, seconds, distance, autopilot, afresh, progress)
    names = [name for _, name in machines(opened.scenario)]
    finish(as_json, _as_json(findings, names), _lines(findings, names), None if findings.peers else _why_none(findings))


def _as_json(findings: "Findings", names: Sequence[str]) -> dict[str, Any]:
    peers = [
        {**peer._asdict(), "id": names[peer.node], "channel": peer.channel.name.lower(), "loss": peer.loss}
        for peer in findings.peers
    ]
    return {
        "peers": peers,
        "distances": [{**band._asdict(), "loss": band.loss} for band in findings.bands],
        "advice": findings.advice._asdict() if peers else None,
        "dropped": findings.dropped,
        "unsent": findings.unsent,
    }


def _lines(findings: "Findings", names: Sequence[str]) -> Iterator[str]:
    for peer in findings.peers:
        heard = f"{names[peer.node]}, {peer.channel.name.lower()}: lost {peer.loss:.1%} of {peer.sent:,}"
        if peer.delay_s is None or peer.slow_delay_s is None or peer.skew_s is None:
            yield f"{heard}; it did not hear this machine."
        else:
            delays = f"delay {1000 * peer.delay_s:.1f} ms (99% within {1000 * peer.slow_delay_s:.1f})"
            yield f"{heard}; {delays}; its clock {1000 * peer.skew_s:+.1f} ms."
    for band in findings.bands:
        yield f"At {band.distance_m:,.0f} m: lost {band.loss:.1%} of {band.sent:,}."
    if findings.peers:
        range_m, reached_the_edge, loss = findings.advice
        yield f"For the scenario:\nradio:\n  loss: {loss:g}"
        if range_m:
            yield f"  range_m: {range_m}" + ("" if reached_the_edge else "  # or more: no survey went beyond the range")
        elif findings.bands:
            yield "  # No range: the mesh was not usable at these distances, or was sounded too briefly."
        else:
            yield "  # For the range, survey between two UAVs with --distance or --autopilot."


def _why_none(findings: "Findings") -> str:
    if findings.unsent:
        return f"nobody was heard, and sending failed: {', '.join(findings.unsent)}. Check the interface."
    if findings.dropped["stale"]:
        return "another machine's clock is over 2 s from this one's. Set the clocks, or run the station's survey too."
    if findings.dropped["forged"] or findings.dropped["other key"]:
        return "another machine has other keys. Use bundles from one run of `meshflock deploy`."
    return "nobody was heard. Run the survey on another machine at the same time, with link.interface set on both."
