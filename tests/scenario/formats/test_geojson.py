import json

import numpy as np
import pytest
import shapely
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from meshflock.core.errors import InputError
from meshflock.scenario.check import check
from scenario.made_up_files import SQUARE, area, feature, geojson, item, lon_lat, order, plan, polygon, square
from scenario.mutation import change_one

START = feature("Point", lon_lat([(0, 0)])[0], name="007", height=30)


def test_points_are_named_and_raised_by_their_properties(write):
    features = (
        START,
        feature("Point", lon_lat([(100, 0, 0)])[0], ID=7, name="x", alt_agl_ft=100),
        feature("Point", lon_lat([(0, 100, 20)])[0], altitudeMode="relativeToGround") | {"id": "own"},
        feature("MultiPoint", lon_lat([(9, 0), (0, 9)]), name="mast"),
        {"type": "Feature", "properties": None, "geometry": None},
    )
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:OGC:1.3:CRS84"}}
    checked = check(write("f.geojson", geojson(*features, crs=crs)))
    assert checked.formation.ids == ("007", "7", "own", "mast-1", "mast-2")
    expected = [(0, 0, 30), (100, 0, 30.48), (0, 100, 20), (9, 0, 0), (0, 9, 0)]
    assert checked.formation.positions == pytest.approx(np.array(expected), abs=0.02)
    assert "feature 4, point 1: points with no height" in checked.warnings[0]
    assert "feature 5: it has no geometry" in checked.warnings[1]


def test_holes_and_marked_polygons_are_no_fly_zones_and_the_swarms_part_is_the_fence(write):
    rings = [[square(2000, 0, 900)], [SQUARE, square(100, 0, 10)]]
    parts = feature("MultiPolygon", [[lon_lat([*ring, ring[0]]) for ring in part] for part in rings])
    mast = feature("Point", lon_lat([(0, 100)])[0], radius=20, role="No-fly")
    checked = check(write("f.json", geojson(START, parts, area(square(-100, 0, 5), name="NFZ school"), mast)))
    assert shapely.Polygon(checked.fence).bounds == pytest.approx((-300, -300, 300, 300), abs=0.05)
    middles = [shapely.Polygon(zone).centroid.coords[0] for zone in checked.zones.no_fly]
    assert np.array(middles) == pytest.approx(np.array([(100, 0), (-100, 0), (0, 100)]), abs=0.05)
    assert "2 separate parts" in checked.warnings[0]


MIDDLE = lon_lat([(0, 100)])[0]
RING = lon_lat([*square(0, 100, 200), square(0, 100, 200)[0]])


@pytest.mark.parametrize(
    "zone",
    [
        feature("Point", MIDDLE, role="no_fly", radius=0.2, units="kilometers"),
        feature("Point", MIDDLE, role="no_fly", radius_m=200),
        feature("Point", MIDDLE, name="NFZ around the mast", Radius=656.17, radiusUnit="ft"),
        feature("LineString", RING, role="no_fly"),
    ],
)
def test_a_zone_has_its_true_size_however_it_is_drawn(write, zone):
    checked = check(write("f.geojson", geojson(START, zone)))
    assert shapely.Polygon(*checked.zones.no_fly).bounds == pytest.approx((-200, -100, 200, 300), abs=0.3)
    assert checked.formation.ids == tuple(checked.in_no_fly) == ("007",)


def test_other_properties_may_give_a_points_unit_or_leave_it_out(write):
    features = (
        feature("Point", MIDDLE, id=7.0, altitude=100, unit="ft", frame="AGL"),
        feature("Point", MIDDLE, name="spare", enabled=False),
        feature("Point", MIDDLE, name="7.0", role="fence patrol", height=9, unit="Alpha"),
    )
    checked = check(write("f.geojson", geojson(*features)))
    assert (checked.formation.ids, checked.formation.positions[:, 2].tolist()) == (("7", "7.0"), [30.48, 9])
    assert ["feature 2: it is not enabled" in warning for warning in checked.warnings] == [True]


def test_a_route_that_crosses_a_zone_between_waypoints_is_named(write):
    route = feature("LineString", lon_lat([(0, 0), (0, 50), (0, 200)]))
    checked = check(write("f.geojson", geojson(route, area(square(0, 100, 9), role="no_fly"))))
    assert "point 3: the route crosses a no-fly zone" in checked.warnings[0]


def test_a_bare_polygon_across_the_date_line_is_about_its_middle(write):
    ring = [[179.999, 0], [-179.999, 0], [-179.999, 0.002], [179.999, 0.002], [179.999, 0]]
    checked = check(write("f.geojson", json.dumps({"type": "Polygon", "coordinates": [ring]})))
    assert np.abs(checked.fence) == pytest.approx(np.array([(111.32, 110.57)] * 4), abs=0.01)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (geojson(START, crs={"properties": {"name": "urn:ogc:def:crs:EPSG::32632"}}), "crs: .*32632.* EPSG:4326"),
        (geojson(feature("Point", [465000, 5249000])), "feature 1: .* not on Earth"),
        (geojson(feature("Point", [8])), "feature 1, coordinates: this needs at least 2 items"),
        (geojson(feature("Polygon", [[8, 47]])), r"feature 1, coordinates\[0\]\[0\]: this should be a list"),
        (geojson(feature("polygon", [])), "'polygon' is not a type of GeoJSON. Did you mean 'Polygon'"),
        (geojson(area([(0, 0), (9, 9)])), "feature 1: the polygon has 2 corners"),
        (geojson(START, START), "feature 2: the id '007' is repeated"),
        (geojson(feature("Point", MIDDLE, role="no_fly", size=20)), "feature 1: .* encloses no ground"),
        (geojson(feature("LineString", RING[:-1], role="outer fence")), "feature 1: .* encloses no ground"),
        (geojson(START, feature("Polygon", [], role="no_fly")), "feature 2: .* encloses no ground"),
        (geojson(START, {"type": "Feature", "properties": {"role": "fence"}}), "feature 2: .* encloses no ground"),
        (geojson(feature("Point", MIDDLE, radius=1, units="miles")), "'radius miles' is not a plain length"),
        (geojson(feature("Point", MIDDLE, radius_nm=1)), "'radius_nm' is not a plain length"),
        (geojson(feature("Point", MIDDLE, radius_m=1, units="km")), "'radius_m km' is not a plain length"),
        (geojson(area(SQUARE, name="Field (outside NFZ)")), "could be a fence or a no-fly zone"),
        (geojson(START, crs={"properties": {}}), "crs: it names no system"),
        (geojson(), "holds no positions"),
    ],
)
def test_wrong_geojson_is_refused_by_feature(write, text, message):
    with pytest.raises(InputError, match=rf"f\.geojson.*{message}"):
        check(write("f.geojson", text))


WHOLE = (
    geojson(START, area(SQUARE, square(9, 9, 2)), feature("LineString", lon_lat([(0, 0, 9), (9, 0, 9)])), crs="CRS84"),
    plan(
        item(0, 0, 9, command=22),
        {"complexItemType": "survey", "TransectStyleComplexItem": {"Items": [item(9, 0, 509, frame=0)]}},
        order(177, 1, 1),
        polygons=[polygon(SQUARE)],
        circles=[{"inclusion": False, "circle": {"center": [47.4, 8.5], "radius": 5}}],
    ),
)
ODD = None, "", "x", 0, -1, 1e300, 91, float("nan"), float("inf"), True, [], [[]], {}, {"a": 1}, "\ud800"


@settings(max_examples=250, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.data(), st.sampled_from(WHOLE), st.sampled_from(ODD))
def test_any_one_value_changed_gives_finite_metres_or_an_error_that_names_the_file(write, data, text, value):
    content = json.loads(text)
    change_one(data, content, value)
    try:
        valid = bool(json.dumps(check(write("f.json", json.dumps(content))).as_json(), allow_nan=False))
    except InputError as error:
        valid = "f.json" in str(error)
    assert valid
