import json

from meshflock.scenario.check import check
from scenario.made_up_files import plan, polygon, square

LINE = "id,x,y,z\nb,0,0,30\n007,10,0,30\na,110,0,30\n"
POSITIONS = {"b": [0, 0, 30], "007": [10, 0, 30], "a": [110, 0, 30]}


def test_a_formation_gives_its_positions_in_file_order_and_its_spacing(write):
    result = check(write("f.csv", LINE)).as_json()
    assert list(result["positions"].items()) == list(POSITIONS.items())
    assert (result["least_spacing_m"], result["connecting_range_m"]) == (10, 100)
    assert result["fence"] is result["scenario"] is None


def test_one_crazyswarm_vehicle_has_no_spacing(write):
    checked = check(write("c.yaml", "robots: {cf1: {initial_position: [0, 0, 0]}}"))
    assert (checked.least_spacing_m, checked.connecting_range_m, checked.scenario) == (None, 0, None)


def test_a_scenario_adds_its_fence_clusters_and_counts(write):
    write("f.csv", LINE)
    scenario = """
swarm: {formation: f.csv}
radio: {range_m: 50}
disseminate: {files: [{path: f.csv, holder: a}, {path: f.csv, holder: b}]}
damage: [{at_s: 1, lost: [a]}, {at_s: 2, lost: [b]}]
safety: {fence: [[0, -5], [200, -5], [0, 50]]}
relay: {devices: f.csv}
"""
    result = json.loads(json.dumps(check(write("ridge.yaml", scenario)).as_json()))
    assert result["positions"] == POSITIONS
    assert result["fence"] == [[0, -5], [200, -5], [0, 50]]
    assert result["scenario"] == {"name": "ridge", "range_m": 50, "clusters": 2, "files": 1, "strikes": 2, "devices": 3}


def test_it_says_how_many_losses_would_split_the_swarm_and_whose(write):
    def verdict(range_m):
        result = check(write("f.csv", LINE), range_m).as_json()
        return [result[key] for key in ("connected", "losses_to_split", "weakest")]

    assert verdict(50) == [False, 0, []]
    assert verdict(100) == [True, 1, ["007"]]
    assert verdict(None) == [True, None, None]


def test_a_formation_is_held_against_a_fence_from_another_file(write):
    fence = write("m.plan", plan(polygons=[polygon(square(0, 0, 50)), polygon(square(10, 0, 2), False)]))
    result = check(write("f.csv", LINE), fence=fence).as_json()
    assert [result[key] for key in ("inside_fence", "outside_fence", "in_no_fly")] == [False, ["a"], ["007"]]
    alone = check(fence).as_json()
    assert (alone["positions"], alone["fence"], alone["inside_fence"]) == ({}, result["fence"], None)
