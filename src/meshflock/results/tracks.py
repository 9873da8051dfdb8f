"""Writes `tracks.csv`."""

import csv
import io
import re
from typing import BinaryIO

import numpy as np

from meshflock.results.recording import Recording

# Some spreadsheets also start a cell after a semicolon. Apostrophes count, so that no escaped id equals another id.
_BEFORE_FORMULA = re.compile(r"""(?:^|(?<=;))(?=['"\s]*[=+\-@])""")
_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?")


def write_tracks(file: BinaryIO, recording: Recording) -> None:
    cells = [_id_cell(name) for name in recording.scenario.vehicle_ids]
    # Most vehicles hover most of the time, so a line's text is kept until its vehicle moves.
    lines = np.empty(len(cells), object)
    written = np.full((len(cells), 3), np.nan)
    file.write(b"t,id,x,y,z\n")
    for sample in recording.samples:
        moved = (sample.positions != written).any(axis=1).nonzero()[0]
        for row, (x, y, z) in zip(moved.tolist(), sample.positions[moved].tolist(), strict=True):
            lines[row] = f",{cells[row]},{x:.6f},{y:.6f},{z:.6f}\n"
        written = sample.positions
        time = str(round(sample.t, 6))
        file.write(time.join(["", *lines[sample.alive]]).encode())


def as_text(text: str) -> str:
    """With an apostrophe before whatever a spreadsheet would run as a formula."""
    return text if _NUMBER.fullmatch(text) else _BEFORE_FORMULA.sub("'", text)


def _id_cell(name: str) -> str:
    cell = io.StringIO()
    csv.writer(cell).writerow([as_text(name)])
    return cell.getvalue().removesuffix("\r\n")
