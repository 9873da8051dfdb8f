"""Writes `tracks.csv`."""

import csv
import io
import re
from typing import BinaryIO

import numpy as np

from meshflock.results.recording import Recording

# Leading apostrophes count too, so that an escaped id never equals another id.
_FORMULA = re.compile(r"['\s]*[=+\-@]")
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


def _id_cell(name: str) -> str:
    """The id as a CSV field that no spreadsheet runs as a formula."""
    cell = io.StringIO()
    csv.writer(cell).writerow([f"'{name}" if _FORMULA.match(name) and not _NUMBER.fullmatch(name) else name])
    return cell.getvalue().removesuffix("\r\n")
