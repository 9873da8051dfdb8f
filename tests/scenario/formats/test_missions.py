"""Plans and waypoint files, which hold the same items."""

import numpy as np
import pytest
import shapely

from meshflock.core.errors import InputError
from meshflock.scenario.check import check
from scenario.made_up_files import HOME, SQUARE, item, lat_lon, order, plan, polygon, square, waypoints

HOME_ROW = item(0, 0, HOME[2], frame=0)


@pytest.fixture(params=["plan", "waypoints"])
def mission(request, write):
    """Checks a mission with a home, in each format. In both, the first item is called 1."""
    if request.param == "plan":
        return lambda *items: check(write("m.plan", plan(*items)))
    return lambda *items: check(write("m.txt", waypoints(HOME_ROW, *items)))


def near(rows):
    return pytest.approx(np.array(rows, float), abs=0.01, nan_ok=True)


def test_each_height_frame_is_converted_or_named(mission):
    checked = mission(
        *(item(100 * k, 0, h, frame=f) for k, (f, h) in enumerate([(3, 30), (6, 40), (0, 550), (5, 560), (10, 20)]))
    )
    assert checked.route == near([(0, 0, 30), (100, 0, 40), (200, 0, 50), (300, 0, 60), (400, 0, np.nan)])
    assert checked.origin == pytest.approx(HOME)
    (warning,) = checked.warnings
    assert "above the terrain" in warning
    assert "item 5:" in warning or "line 7:" in warning


def test_what_is_not_flown_is_named_and_gives_no_waypoint(mission):
    checked = mission(
        order(22, 0, 0, 0, 0, 0, 0, 20) | {"frame": 3},
        item(50, 0, 30, first=5),
        item(900, 900, 0, command=201),
        order(178, 1, 3),
        item(50, 50, 40, command=19),
        item(9, 9, 0, command=21),
        order(20),
        item(70, 70, 30),
    )
    assert checked.route == near([(0, 0, 20), (50, 0, 30), (50, 50, 40), (9, 9, np.nan), (0, 0, np.nan)])
    causes = "not wait", "region of interest", "change of speed", "not loiter", "not land", "returns", "never reached"
    assert [cause in warning for cause, warning in zip(causes, checked.warnings, strict=True)] == [True] * 7


def test_a_jump_is_followed_as_often_as_it_says(mission):
    def easts(repeats):
        checked = mission(item(1, 0, 9), item(2, 0, 9), item(3, 0, 9), order(177, 2, repeats), item(4, 0, 9))
        return checked.route[:, 0].round().tolist(), len(checked.warnings)

    assert easts(2) == ([1, 2, 3, 2, 3, 2, 3, 4], 0)
    assert easts(-1) == ([1, 2, 3, 4], 1)
    with pytest.raises(InputError, match="passes 5,000 waypoints"):
        easts(1e9)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (item(1, 1, 9, frame=1), "frame 1 is not one of latitude and longitude"),
        (order(16, 0, 0, 0, 0, 474000000, 85000000, 9) | {"frame": 6}, "not on Earth"),
        (order(177, 9, 1), "the jump is to item 9, which is not there"),
    ],
)
def test_an_item_that_cannot_be_placed_is_refused_by_row(mission, wrong, message):
    with pytest.raises(InputError, match=f"(item 2|line 4): .*{message}"):
        mission(item(0, 0, 9), wrong)


def test_heights_below_home_are_told_and_not_reinterpreted(mission):
    checked = mission(item(0, 0, 100, command=22, frame=0))
    assert checked.route == near([(0, 0, -400)])
    assert "100 m above sea level is 400 m below home" in checked.warnings[0]


@pytest.mark.parametrize(
    ("first", "options", "count"),
    [
        (item(0, 0, 15, command=22, frame=5), {}, 2),
        (item(0, 0, 30), {}, 2),
        (item(0, 0, 15, frame=0), {}, 2),
        (item(0, 0, 5, frame=0), {"first": 1}, 2),
        (item(0, 0, 5, frame=0), {"version": 120}, 2),
        (item(0, 0, 5, frame=0), {}, 1),
        (order(16) | {"frame": 0}, {}, 1),
    ],
)
def test_the_first_row_is_dropped_only_if_it_is_home(write, first, options, count):
    assert len(check(write("m.waypoints", waypoints(first, item(90, 0, 15, frame=0), **options))).route) == count


def test_a_waypoint_file_may_hold_fences(write):
    corners = [item(*corner, 0, command=5001, first=4) for corner in SQUARE]
    checked = check(write("f.waypoints", waypoints(HOME_ROW, *corners, item(99, 0, 0, command=5004, first=10))))
    assert np.array(checked.fence) == near(SQUARE)
    assert shapely.Polygon(checked.zones.no_fly[0]).bounds == pytest.approx((89, -10, 109, 10), abs=0.05)
    with pytest.raises(InputError, match=r"line 3: .* lacks .* some of its corners"):
        check(write("f.waypoints", waypoints(HOME_ROW, *corners[:3])))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("QGC WPL 100\n", "line 1: this should be `QGC WPL 110`"),
        ("QGC WPL 110\n\n# note\n0 1 3 16 0 0 0 0 47 8", "line 4: the row should have 12 fields"),
        ("QGC WPL 110\n0 1 3 16 0 0 0 0 47 east 5 1", "line 2, longitude: 'east' is not a number"),
        ("QGC WPL 110\n0 1 nan 16 0 0 0 0 47 8 5 1", "line 2, frame: 'nan' is not a whole number"),
        ("QGC WPL 110\n", "holds no positions, route or fence"),
    ],
)
def test_a_wrong_waypoint_file_is_refused(write, text, message):
    with pytest.raises(InputError, match=message):
        check(write("m.txt", text))


def test_a_plans_patterns_give_their_waypoints_or_are_named(write):
    inner = [item(0, 0, 50) | {"doJumpId": 1}, order(206, 9), item(0, 80, 50), order(206, 0)]
    survey = {"complexItemType": "survey", "polygon": [lat_lon(0, 0)], "TransectStyleComplexItem": {"Items": inner}}
    older = order(16) | {"frame": 3, "params": [0] * 4, "coordinate": [*lat_lon(5, 5), 20]}
    checked = check(write("m.plan", plan(survey, {"complexItemType": "StructureScan"}, older, rally=[HOME])))
    assert (checked.route, checked.fence) == (near([(0, 0, 50), (0, 80, 50), (5, 5, 20)]), None)
    said = "\n".join(checked.warnings)
    assert all(part in said for part in ("items 2, 4: a camera", "item 5: the pattern 'Struc", "1 rally point"))


def test_waypoints_that_break_the_plans_own_zones_are_told(write):
    zones = [polygon(SQUARE), polygon(square(0, 0, 5), False)]
    checked = check(write("m.plan", plan(item(0, 0, 9), item(301, 0, 9), item(0, 302, 9), polygons=zones)))
    assert [warning.split(", ", 1)[1] for warning in checked.warnings] == [
        "item 2 and 1 more: the route is outside the fence here.",
        "item 1: the route is inside a no-fly zone here.",
    ]


def test_circles_err_on_the_safe_side_and_every_fence_holds(write):
    def circle(east, radius, inclusion):
        return {"inclusion": inclusion, "circle": {"center": lat_lon(east, 0), "radius": radius}}

    polygons = [polygon(SQUARE), polygon(square(0, 99, 9), False)]
    checked = check(write("m.plan", plan(polygons=polygons, circles=[circle(0, 350, True), circle(99, 20, False)])))
    fence, (box, disc) = shapely.Polygon(checked.fence), map(shapely.Polygon, checked.zones.no_fly)
    assert fence.bounds == pytest.approx((-300, -300, 300, 300), abs=0.01)
    assert 349.5 < np.hypot(*np.array(checked.fence).T).max() < 350.001
    assert 19.999 < disc.exterior.distance(shapely.Point(99, 0)) < 20.01
    assert box.bounds == pytest.approx((-9, 90, 9, 108), abs=0.01)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"fileType": "Plan",\n}', "line 2, column 1: not valid JSON|line 1, .* not valid JSON"),
        ('{"fileType": "Plan", "version": 1}', "mission: this key is missing"),
        ('{"mission": {}, "mission": {}}', "the key 'mission' is repeated"),
        ('{"a": 1}', "neither a plan's `mission` nor GeoJSON's `type`"),
        ("[1]", "holds no JSON object"),
        (plan({"frame": 3}), "item 1, command: this key is missing"),
        (plan(polygons=[polygon([(0, 0), (9, 9), (9, 0), (0, 9)])]), "fence polygon 1: .* crosses itself"),
        pytest.param('{"a":' + "[" * 40 + "]" * 40 + "}", "nested more than 32", id="deep"),
        pytest.param("[" * 500_000, "nested more than 32", id="deeper"),
        pytest.param("[" + "0," * 1_000_000, "more than 1,000,000 values", id="many"),
    ],
)
def test_a_wrong_plan_is_refused(write, text, message):
    with pytest.raises(InputError, match=rf"m\.plan.*({message})"):
        check(write("m.plan", text))


def test_the_samples_read_as_their_sources_say(sample):
    survey, plain = check(sample("qgc_fence_survey.plan")), check(sample("qgc_no_fence.plan"))
    assert (len(survey.fence), len(survey.route), set(survey.route[:, 2])) == (4, 45, {50})
    assert "item 2 and 43 more: the route is outside the fence" in survey.warnings[0]
    assert survey.fence[0] == pytest.approx((-75.3, 75.1), abs=0.05)
    assert (plain.fence, plain.route[1]) == (None, pytest.approx((75.8, 2.3, 50), abs=0.1))
    assert check(sample("wpl110_with_home.txt")).route[0] == pytest.approx((-134.9, 141.4, -484), abs=0.05)
    assert check(sample("wpl110_no_home.txt")).route[1] == pytest.approx((-5.4, -1.2, 15), abs=0.05)
