import csv
import io

import numpy as np

from meshflock.results.tracks import as_text, write_tracks
from results.made_up import made_up


def table(recording):
    file = io.BytesIO()
    write_tracks(file, recording)
    return list(csv.reader(io.StringIO(file.getvalue().decode())))


def test_every_living_vehicle_at_every_sample_to_a_micrometre():
    recording, _ = made_up(spacing=80 / 7, origin=(500_000.0, -900_000.0))
    ids = recording.scenario.vehicle_ids
    truth = [(s.t, ids[row], s.positions[row]) for s in recording.samples for row in np.flatnonzero(s.alive)]
    header, *rows = table(recording)
    assert header == ["t", "id", "x", "y", "z"]
    assert [(float(t), name) for t, name, *_ in rows] == [(t, name) for t, name, _ in truth]
    assert np.abs(np.array([row[2:] for row in rows], float) - [place for *_, place in truth]).max() < 1e-6


def test_only_formulas_are_escaped():
    plain = ("7", "-3", "+4", "-1.5", "007", "a-b", 'a,"b"', "'quoted", "ü")
    formulas = ("=1+1", "-1+1", "+A1", "@SUM(A1)", " =1", "'=1+1")
    recording, _ = made_up(plain + formulas, duration=0, relay=False)
    assert [row[1] for row in table(recording)[1:]] == [*plain, *(f"'{name}" for name in formulas)]


def test_a_formula_after_a_semicolon_is_escaped_too():
    assert [as_text(name) for name in ("a;b", "a;=1", "a;'=1")] == ["a;b", "a;'=1", "a;''=1"]


def test_rows_end_when_the_last_uav_is_lost():
    recording, _ = made_up(("a",), lost=[0], relay=False, duration=5)
    assert [row[:2] for row in table(recording)[1:]] == [["0.0", "a"], ["0.5", "a"]]
