import json
from dataclasses import replace

import pytest

from meshflock.core import plugins
from meshflock.core.errors import InputError
from meshflock.experiments.healing.study import study
from meshflock.experiments.healing.trials import Design
from meshflock.healing import direct

CHOICES = {"sizes": [200], "names": ["direct", "sidr"], "damages": ["scattered"], "percents": [25, 50]}
DESIGN = Design.checked(**CHOICES, cases=4, slow_cases=1, seed=0)


def rows(found, title):
    (table,) = (table for table in found.as_json()["tables"] if title in table["title"])
    return {next(iter(row.values())): row for row in table["rows"]}


def test_methods_are_compared_on_the_same_cases_beside_the_paper_and_the_targets(tmp_path):
    found = study(DESIGN)
    recovery, costs = rows(found, "recovery"), rows(found, "coverage")
    bound, ours, theirs = (recovery[name]["steps"]["value"] for name in ("lower bound", "direct", "sidr"))
    assert bound <= ours < theirs
    assert (recovery["direct"]["quickest in"], costs["direct"]["rounds"], costs["sidr"]["rounds"]) == (1, 1, theirs)
    assert rows(found, "Targets")["200 UAVs: steps of sidr over direct"]["measured"]["value"] == theirs / ours
    assert rows(found, "Beside")["sidr"]["paper's steps"] == 823.41
    found.write(tmp_path)
    assert json.loads((tmp_path / "bench.json").read_text()) == found.as_json()


class Learned:
    """Heals a case with 50 lost, and dives below the floor or holds in the others."""

    def __init__(self, dives):
        self.dives = dives

    def require_adaptation(self):
        pass

    def adapt(self, problem):
        return bytes(10_000)

    def infer(self, problem, weights):
        return direct.plan(problem) if problem.lost.sum() == 50 else problem.positions - [0, 0, 200 * self.dives]

    def __call__(self, problem):
        return self.infer(problem, self.adapt(problem))


@pytest.mark.parametrize("dives", [False, True])
def test_failures_and_repairs_are_counted_apart_and_left_out_of_the_means(monkeypatch, dives):
    monkeypatch.setattr(plugins, "load", lambda group, name: Learned(dives))
    found = study(replace(DESIGN, methods=["mine"]))
    row = rows(found, "recovery")["mine"]
    assert (row["failed"], row["repaired"], row["steps"]["cases"]) == (2 * (not dives), 2 * dives, 2)
    assert rows(found, "coverage")["mine"]["bytes"] > 10_000


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"names": ["sdir"]}, "Did you mean 'sidr'"),
        ({"damages": ["hole"]}, "no healing damage 'hole'"),
        ({"sizes": [20.5]}, "whole numbers"),
        ({"sizes": [float("nan")]}, "whole numbers"),
        ({"percents": [100]}, "below 100"),
    ],
)
def test_bad_choices_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        Design.checked(**{**CHOICES, **change}, cases=1, slow_cases=1, seed=0)
