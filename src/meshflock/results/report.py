"""Writes `report.html`: the page in `page/`, Plotly and the run's data in one file that needs no network."""

import json
from importlib.resources import files
from string import Template
from typing import BinaryIO

from meshflock.results.recording import Recording
from meshflock.results.report_data import report_data
from meshflock.results.summary import Summary

# Joined into one module, in this order.
SCRIPTS = ("text.js", "replay.js", "view.js", "map.js", "patch.js", "player.js", "plots.js", "facts.js", "main.js")


def write_report(file: BinaryIO, recording: Recording, summary: Summary) -> None:
    page = Template(_asset("index.html")).substitute(
        style=_asset("style.css"),
        script="\n".join(_asset(name) for name in SCRIPTS),
        plotly=(files("plotly") / "package_data" / "plotly.min.js").read_text("utf-8"),
        summary=_inert(summary.model_dump_json(exclude={"scenario"})),
        run=_inert(json.dumps(report_data(recording), separators=(",", ":"), allow_nan=False)),
    )
    file.write(page.encode())


def _asset(name: str) -> str:
    return (files("meshflock.results") / "page" / name).read_text("utf-8")


def _inert(json_text: str) -> str:
    """The same JSON with no `<`, so that users' text cannot end the script element that holds it."""
    return json_text.replace("<", "\\u003c")
