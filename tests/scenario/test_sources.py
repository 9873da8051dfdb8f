import json
from pathlib import Path

import numpy as np
import pytest

from meshflock.core.errors import InputError
from meshflock.scenario.load import as_json, load_scenario, resolve
from meshflock.scenario.settings import Settings
from scenario.made_up_files import (
    HOME,
    SQUARE,
    area,
    feature,
    geojson,
    item,
    lat_lon,
    lon_lat,
    order,
    plan,
    polygon,
    square,
    waypoints,
)

PAIR = "{positions: {a: [-20, 0, 25], b: [20, 0, 35]}}"
ORIGIN = "origin: {latitude_deg: 47.4, longitude_deg: 8.5, altitude_m: 500}\n"


def in_degrees(heading, height):
    return f"id,lat,lon,{heading}\n" + "".join(
        f"u{x},{','.join(map(str, lat_lon(x, 10)))},{height}\n" for x in (20, 60)
    )


@pytest.fixture
def load(write):
    zones = [polygon(SQUARE), polygon(square(-200, -200, 10), False)]
    write("site.plan", plan(item(100, 0, 40), order(2000), item(100, 100, 550, frame=0), order(20), polygons=zones))
    write("zones.geojson", geojson(area(square(-200, 200, 10)), area(square(200, -200, 10))))
    return lambda text: load_scenario(write("s.yaml", text))


def near(rows):
    return pytest.approx(np.array(rows, float), abs=0.01)


def test_all_files_share_the_plans_home_and_the_result_needs_none_of_them(load, write):
    write("f.csv", in_degrees("altitude (AMSL)", 530))
    write("d.csv", in_degrees("height", 0))
    scenario = load(
        "swarm: {formation: f.csv, route: site.plan}\nsafety: {fence: site.plan, no_fly: zones.geojson}\n"
        "relay: {devices: d.csv}"
    )
    assert tuple(dict(scenario.origin).values()) == HOME
    assert scenario.formation.positions == near([(20, 10, 30), (60, 10, 30)])
    assert scenario.devices.positions == near([(20, 10, 0), (60, 10, 0)])
    assert np.array(scenario.settings.swarm.route.waypoints) == near([(100, 0, 40), (100, 100, 50), (0, 0, 50)])
    assert np.array(scenario.drawn_zones.fence) == near(SQUARE)
    assert np.mean(scenario.drawn_zones.no_fly, axis=1) == near([(-200, 200), (200, -200), (-200, -200)])
    assert [warning.split(", ")[1][:6] for warning in scenario.settings.warnings] == ["item 2", "item 4"]
    again = resolve(Settings.model_validate(json.loads(json.dumps(as_json(scenario)))), Path("/absent"))
    assert (again.settings, again.zones) == (scenario.settings, scenario.zones)


def test_a_given_origin_moves_what_the_files_hold(load):
    origin = "origin: {{latitude_deg: {}, longitude_deg: {}, altitude_m: 490}}\n".format(*lat_lon(100, 0))
    scenario = load(f"{origin}swarm: {{formation: {PAIR}, route: site.plan}}")
    assert np.array(scenario.settings.swarm.route.waypoints[:2]) == near([(0, 0, 50), (0, 100, 60)])
    assert "home is +10.0 m from the origin's altitude" in "".join(scenario.settings.warnings)


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (f"swarm: {{formation: {PAIR}, route: site.plan}}", "site.plan: its fences are not kept to"),
        (f"swarm: {{formation: {PAIR}}}\nsafety: {{no_fly: site.plan}}", "site.plan: its fences are not kept to"),
        (f"swarm: {{formation: {PAIR}}}\nsafety: {{fence: site.plan}}", "site.plan: its route is not flown"),
        (f"swarm: {{formation: {PAIR}}}\norigin: site.plan", "site.plan: its route is not flown"),
        (f"swarm: {{formation: {PAIR}}}\nsafety: {{fence: field.geojson}}", "(0, 0) is put at the middle of"),
        (f"swarm: {{formation: {PAIR}}}\nsafety: {{fence: field.geojson}}", "origin is put at sea level"),
        ("swarm: {formation: world.yaml}\norigin: site.plan", "origin: this is not used"),
    ],
)
def test_whatever_is_unused_or_assumed_is_said(load, write, text, warning):
    write("field.geojson", geojson(area(SQUARE)))
    write("world.yaml", "origin: {latitude: 40, longitude: -3, altitude: 9}\ndrones: [{model_name: a}]")
    assert any(warning in each for each in load(text).settings.warnings)


@pytest.mark.parametrize(
    ("heading", "height", "origin", "expected"),
    [
        ("alt", 30, ORIGIN, 30),
        ("alt", 30, "", 30),
        ("alt", 150, ORIGIN, 150),
        ("height", 530, ORIGIN, 530),
        ("elevation", 530, ORIGIN, 30),
        ("alt", 530, ORIGIN, "does not say whether 530 m is above the ground or above sea level"),
        ("alt", 530, "", "does not say whether 530 m"),
        ("alt_msl", 530, "", "no file says how high the ground is"),
        ("alt_msl", 30, ORIGIN, "30 m above sea level is 470 m below"),
    ],
)
def test_a_tables_heights_are_converted_or_refused_by_row(load, write, heading, height, origin, expected):
    write("f.csv", in_degrees(heading, height))
    if isinstance(expected, str):
        with pytest.raises(InputError, match=rf"swarm\.formation: .*f\.csv, line 2.*{expected}"):
            load(f"{origin}swarm: {{formation: f.csv}}")
    else:
        assert load(f"{origin}swarm: {{formation: f.csv}}").formation.positions[:, 2].tolist() == [expected] * 2


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (item(9, 9, 30, frame=10), "above the terrain"),
        (item(9, 9, 100, frame=0), "100 m above sea level is 400 m below"),
        (item(9, 9, 4), "only 4 m above .* lowest UAV on or under the ground"),
    ],
)
def test_a_route_whose_height_cannot_be_flown_is_refused_by_row_unless_it_is_made_level(load, write, second, message):
    write("r.txt", waypoints(item(0, 0, 500, frame=0), item(0, 9, 30), second))
    with pytest.raises(InputError, match=rf"swarm\.route.*r\.txt, line 4: .*{message}"):
        load(f"swarm: {{formation: {PAIR}, route: r.txt}}")
    level = load(f"swarm: {{formation: {PAIR}, route: {{waypoints: r.txt, height_m: 45}}}}")
    assert np.array(level.settings.swarm.route.waypoints) == near([(0, 9, 45), (9, 9, 45)])


def test_a_line_with_no_heights_is_flown_at_the_swarms(load, write):
    write("r.geojson", geojson(feature("LineString", lon_lat([(0, 0), (50, 0)]))))
    route = load(f"{ORIGIN}swarm: {{formation: {PAIR}, route: r.geojson}}").settings.swarm.route
    assert np.array(route.waypoints) == near([(0, 0, 30), (50, 0, 30)])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("swarm: {formation: site.plan}", "formation: .* a QGroundControl plan with no vehicles"),
        (f"swarm: {{formation: {PAIR}, route: zones.geojson}}", "route.waypoints: .* has no route"),
        (f"swarm: {{formation: {PAIR}}}\nsafety: {{fence: bare.plan}}", "safety.fence: .* has no fence"),
        (f"swarm: {{formation: {PAIR}}}\nsafety: {{fence: nested.geojson}}", "feature 2: this polygon overlaps"),
        (f"swarm: {{formation: {PAIR}}}\nsafety: {{no_fly: [bare.plan]}}", r"no_fly\[0\]: .* has no no-fly zone"),
        (f"swarm: {{formation: {PAIR}}}\norigin: f.csv", "origin: .* has no latitude and longitude"),
        (f"swarm: {{formation: {PAIR}}}\norigin: pole.plan", "origin: .* within 85 degrees"),
    ],
)
def test_a_file_that_does_not_suit_its_key_is_refused(load, write, text, message):
    write("f.csv", "id,x,y,z\na,0,0,0")
    write("bare.plan", plan(item(0, 0, 9)))
    write("pole.plan", plan(home=(89, 0, 9)))
    write("nested.geojson", geojson(area(SQUARE), area(square(99, 99, 9))))
    with pytest.raises(InputError, match=rf"s\.yaml, line \d, .*{message}"):
        load(text)


def test_another_kind_of_file_is_not_taken_for_a_scenario(write):
    with pytest.raises(InputError, match=r"is a table .* not a scenario.* `swarm: \{formation: f\.csv\}`"):
        load_scenario(write("f.csv", "id,x,y,z\na,0,0,0"))
    with pytest.raises(InputError, match=r"plan, not a scenario.* `swarm: \{route: m\.plan\}`"):
        load_scenario(write("m.plan", plan(item(0, 0, 9))))


def test_a_long_route_among_many_corners_is_refused(load):
    fence = (900 * np.array([(np.cos(turn), np.sin(turn)) for turn in np.arange(1000) * np.pi / 500])).tolist()
    route = [[k % 2, 0, 30] for k in range(201)]
    with pytest.raises(InputError, match="201 waypoints times 1,000 corners"):
        load(f"swarm: {{formation: {PAIR}, route: {{waypoints: {route}}}}}\nsafety: {{fence: {fence}}}")
