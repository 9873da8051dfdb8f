"""Writes `tracks.csv`, and reads it back."""

import csv
import io
import re
from array import array
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from meshflock.core.arrays import Floats
from meshflock.core.errors import InputError

if TYPE_CHECKING:
    from meshflock.results.recording import Recording

# Some spreadsheets also start a cell after a semicolon. Apostrophes count, so that no escaped id equals another id.
_BEFORE_FORMULA = re.compile(r"""(?:^|(?<=;))(?=['"\s]*[=+\-@])""")
_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?")


def write_tracks(file: BinaryIO, recording: "Recording") -> None:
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


def read_tracks(path: Path, ids: Iterable[str]) -> dict[str, Floats]:
    """By id, rows of t, x, y and z. Of a time spent in one place, only the first and the last row are kept."""
    name_of = {as_text(name): name for name in ids}
    values = {cell: array("d") for cell in name_of}
    still: dict[str, tuple[list[str], bool]] = {}
    try:
        with path.open(encoding="utf-8", newline="") as file:
            rows = csv.reader(file)
            next(rows)
            for t, cell, *position in rows:
                last, was_still = still.get(cell, ([], False))
                if was_still and position == last:
                    values[cell][-4] = float(t)
                else:
                    x, y, z = map(float, position)
                    values[cell].extend((float(t), x, y, z))
                    still[cell] = position, position == last
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Give a folder that a run wrote.") from None
    except (ValueError, KeyError, StopIteration, csv.Error):
        raise InputError(f"{path} is not as the run wrote it. Run the mission again.") from None
    return {name_of[cell]: np.reshape(track, (-1, 4)) for cell, track in values.items() if track}


def as_text(text: str) -> str:
    """With an apostrophe before whatever a spreadsheet would run as a formula."""
    return text if _NUMBER.fullmatch(text) else _BEFORE_FORMULA.sub("'", text)


def _id_cell(name: str) -> str:
    cell = io.StringIO()
    csv.writer(cell).writerow([as_text(name)])
    return cell.getvalue().removesuffix("\r\n")
