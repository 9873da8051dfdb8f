"""A mission on a plan's route, and a healing, exported and read back."""

import json
import math

import networkx as nx
import numpy as np
import pytest
import shapely

from commands import invoke
from meshflock.core.errors import InputError
from meshflock.results.exports.flights import Flights, read_flights, standing
from meshflock.results.exports.geojson import tracks_geojson
from meshflock.results.exports.graphml import topology_graphml
from meshflock.results.exports.plans import plan_name, plans
from meshflock.scenario.check import check
from meshflock.scenario.contents import Place
from meshflock.scenario.geodesy import Frame
from meshflock.scenario.readers import read_formation
from meshflock.sim.mission import run
from scenario.made_up_files import HOME, SQUARE, item, lat_lon, plan, polygon, square
from sim.flying import files, require_healed, scenario

ODD = "=a/<b>"
ORIGIN = Place("--origin", *HOME, "sea")


@pytest.fixture(scope="module")
def flown(tmp_path_factory):
    folder = tmp_path_factory.mktemp("flown")
    zones = [polygon(SQUARE), polygon(square(0, -200, 20), False)]
    (site := folder / "site.plan").write_text(plan(item(0, 40, 30), item(30, 40, 540, frame=0), polygons=zones))
    positions = {"007": [-90, 0, 30], "middle": [0, 0, 30], ODD: [90, 0, 30]}
    sections = {
        "safety": {"fence": site},
        "damage": [{"at_s": 4, "lost": ["middle"]}],
        "disseminate": files(folder, "007", at_s=5),
    }
    return run(scenario({"positions": positions}, {"route": site}, **sections), out=folder / "out"), folder / "out"


def read_back(folder, name, content):
    (folder / name).write_bytes(content)
    return check(folder / name)


def test_a_swarm_follows_a_plans_route_while_it_spreads_and_heals(flown):
    result, _ = flown
    require_healed(result)
    assert result.summary.disseminate.files[0].status == "delivered"
    assert result.summary.heal.flights[0].start_s < result.recording.scenario.journey.ends_s
    assert result.recording.samples[-1].positions[[0, 2]].mean(axis=0) == pytest.approx((30, 40, 40), abs=0.1)


def test_each_survivors_plan_reads_back_as_its_track_within_the_same_zones(flown, tmp_path):
    result, out = flown
    written = dict(plans(read_flights(out)))
    assert list(written) == ["007", ODD]
    for row, name in (0, "007"), (2, ODD):
        again = read_back(tmp_path, plan_name(name), written[name])
        track = np.array([sample.positions[row] for sample in result.recording.samples])
        assert again.route[[0, -1]] == pytest.approx(track[[0, -1]], abs=0.002)
        assert shapely.distance(shapely.LineString(again.route), shapely.points(track)).max() < 0.101
        assert len(again.route) < 12
        assert again.origin == HOME
        assert not shapely.LinearRing(again.fence).is_ccw
        assert shapely.hausdorff_distance(shapely.Polygon(again.fence), shapely.Polygon(SQUARE)) < 0.002
        assert len(again.zones.no_fly) == 1


def test_tracks_are_longitude_latitude_and_altitude_until_the_loss(flown):
    features = json.loads(tracks_geojson(read_flights(flown[1])))["features"]
    assert [(each["properties"]["id"], each["properties"]["destroyed"]) for each in features] == [
        ("007", False),
        ("middle", True),
        (ODD, False),
    ]
    assert features[0]["geometry"]["coordinates"][0] == pytest.approx([*lat_lon(-90, 0)[::-1], 530], abs=1e-8)
    assert features[1]["properties"]["until_s"] < 4


def test_the_topology_is_that_of_the_instant(flown):
    def graph(at_s):
        return nx.parse_graphml(topology_graphml(read_flights(flown[1]), at_s))

    assert list(graph(0).edges(data="distance_m")) == [("007", "middle", 90), ("middle", ODD, 90)]
    assert dict(graph(4).nodes(data="cluster")) == {"007": 0, ODD: 1}
    assert list(graph(None).edges) == [("007", ODD)]
    with pytest.raises(InputError, match="runs from 0 to"):
        graph(1e6)


def test_a_plan_keeps_a_tours_waits_and_speeds():
    corners = np.array([(0, 0, 0, 10), (10, 50, 0, 10), (17, 50, 0, 10), (37, 50, 40, 10)], float)
    times = np.arange(0, 37.5, 0.5)
    track = np.column_stack([np.interp(times, corners[:, 0], axis) for axis in corners.T])
    ((_, content),) = plans(Flights("tour", {"relay": track}, Frame(*HOME)))
    items = [(each["command"], *each["params"][:2]) for each in json.loads(content)["mission"]["items"]]
    assert items == [(22, 0, 0), (16, 0, 0), (178, 1, 5), (16, 7, 0), (178, 1, 2), (16, 0, 0)]


def test_a_healing_in_degrees_above_sea_level_needs_the_grounds_altitude(tmp_path):
    rows = [f"{name},{','.join(map(str, lat_lon(east, 0)))},530" for name, east in (("a", 10), ("b", 5010))]
    (formation := tmp_path / "f.csv").write_text("\n".join(["id,lat,lon,alt AMSL", *rows]))
    goal = read_formation(formation).positions[1] + np.array([-20, 0, 5])
    (healing := tmp_path / "heal.json").write_text(json.dumps({"targets": {"b": goal.tolist()}, "steps": 10}))
    with pytest.raises(InputError, match="no file says how high the ground is"):
        read_flights(healing, formation)
    ((_, content),) = plans(read_flights(healing, formation, ORIGIN))
    takeoff, _, speed, target = (each["params"] for each in json.loads(content)["mission"]["items"])
    assert takeoff[4:] == pytest.approx([*lat_lon(5010, 0), 30], abs=1e-7)
    assert target[4:] == pytest.approx([*lat_lon(4990, 0), 35], abs=1e-7)
    assert speed[1] == pytest.approx(math.hypot(20, 5) / 10, abs=0.01)


def test_what_an_export_lacks_is_asked_for(tmp_path):
    (formation := tmp_path / "f.csv").write_text("id,x,y,z\na,0,0,9")
    (healing := tmp_path / "heal.json").write_text('{"targets": {"a": [1, 0, 9]}, "steps": 1}')
    with pytest.raises(InputError, match="Pass --formation"):
        read_flights(healing)
    with pytest.raises(InputError, match="Pass --origin"):
        tracks_geojson(read_flights(healing, formation))
    with pytest.raises(InputError, match="Pass --range"):
        topology_graphml(standing(formation))
    with pytest.raises(InputError, match=r"summary\.json cannot be read"):
        read_flights(tmp_path)


def test_every_id_names_a_plain_file_of_its_own():
    names = [plan_name(name) for name in ("007", "..", "a/b", "a%2Fb", "-rf", "c:\\é")]
    assert names == [f"{stem}.plan" for stem in ("007", "%2E.", "a%2Fb", "a%252Fb", "%2Drf", "c%3A%5Cé")]


@pytest.mark.parametrize("command", ["plans", "tracks"])
@pytest.mark.parametrize(("origin", "warns"), [("", True), ("47,8,0", False), ("47,8,488", False)])
def test_an_export_warns_if_nothing_gives_the_grounds_altitude(tmp_path, command, origin, warns):
    (formation := tmp_path / "f.csv").write_text("id,lat,lon,height\na,47,8,30")
    (healing := tmp_path / "heal.json").write_text(json.dumps({"targets": {"a": [9, 0, 30]}, "steps": 9}))
    done = invoke("export", command, healing, "--formation", formation, "--origin", origin, "--out", tmp_path / "out")
    assert (done.exit_code, "sea level. Pass --origin" in done.output) == (0, warns)
