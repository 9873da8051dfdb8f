"""The commands that write, check and export users' files."""

import json
import re
from pathlib import Path
from xml.etree.ElementTree import parse

import networkx as nx
import pytest
from typer.testing import CliRunner

from meshflock.cli.main import app
from meshflock.core.errors import InputError
from meshflock.scenario.check import check
from scenario.made_up_files import item, order, plan, polygon, square

ODD = "<script>&"


@pytest.fixture
def meshflock(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("f.csv").write_text(f"id,x,y,z\n007,0,0,30\n{ODD},100,0,30\nc,200,0,30\n")
    Path("site.plan").write_text(plan(item(100, 5, 30), order(2000), polygons=[polygon(square(0, 0, 150))]))
    return lambda line: CliRunner().invoke(app, line, catch_exceptions=False)


def test_init_writes_a_scenario_that_flies_and_whose_comments_are_valid_keys(meshflock):
    meshflock("init 'new/a: b.yaml'")
    summary = json.loads(meshflock("run 'new/a: b.yaml' --json --out out").stdout)
    assert (summary["ok"], len(summary["heal"]["flights"])) == (True, 1)
    with pytest.raises(InputError, match="exists"):
        meshflock("init 'new/a: b.yaml'")
    path = Path("new/a: b.yaml")
    path.write_text(re.sub(r"(?m)^( *)# ( *\w+:)", r"\1\2", path.read_text()))
    checked = check(path)
    assert (len(checked.fence), len(checked.route), checked.scenario.devices) == (4, 2, 4)


def test_check_names_the_weak_and_the_trespassers_and_draws_ids_as_text(meshflock):
    ended = meshflock("check f.csv --fence site.plan --draw map.svg")
    assert ended.exit_code == 1
    assert f"1 loss would split it, such as {ODD}." in ended.stdout
    assert "Outside the fence: c." in ended.stdout
    drawing = parse("map.svg")
    assert [title.text for title in drawing.iterfind(".//{*}title")] == ["007", ODD, "c"]
    assert drawing.find(".//{*}script") is None


@pytest.mark.parametrize("command", ["check site.plan", "check s.yaml", "run s.yaml --out out"])
def test_an_item_that_is_not_flown_is_named(meshflock, command):
    Path("s.yaml").write_text("swarm: {formation: f.csv, route: site.plan}")
    ended = meshflock(command)
    assert ended.exit_code == 0
    assert "site.plan, item 2: a camera command" in ended.output


def test_a_healing_is_exported_as_plans_and_as_a_graph(meshflock):
    Path("heal.json").write_text(meshflock(["heal", "f.csv", "--lost", ODD, "--range", "120", "--json"]).stdout)
    export = "export plans heal.json --formation f.csv --origin site.plan --out plans"
    meshflock(export)
    for name, target in json.loads(Path("heal.json").read_text())["targets"].items():
        assert check(f"plans/{name}.plan").route[-1] == pytest.approx(target, abs=0.002)
    with pytest.raises(InputError, match="--overwrite"):
        meshflock(export)
    meshflock("export topology heal.json --formation f.csv --range 120 --out after.graphml")
    meshflock("export topology f.csv --range 99 --out before.graphml")
    assert [list(nx.read_graphml(f"{name}.graphml").edges) for name in ("before", "after")] == [[], [("007", "c")]]


def test_a_relays_tour_is_exported(meshflock):
    Path("d.csv").write_text("id,x,y,z\na,0,0,0\nb,5,0,0\nc,70,30,0\nd,75,30,0\n")
    Path("relay.json").write_text(meshflock("relay d.csv --rounds 12 --json").stdout)
    track = json.loads(Path("relay.json").read_text())["track"]
    meshflock("export plans relay.json --origin 47.4,8.5,500 --out plans")
    assert check("plans/relay.plan").route[-1] == pytest.approx(track[-1], abs=0.002)
    meshflock("export tracks relay.json --origin 47.4,8.5,500 --out tour.geojson")
    assert json.loads(Path("tour.geojson").read_text())["features"][0]["properties"]["until_s"] == len(track) - 1
