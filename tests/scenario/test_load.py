import json
import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from meshflock.core.errors import InputError
from meshflock.scenario.forms import Grid
from meshflock.scenario.load import as_json, load_scenario, resolve
from meshflock.scenario.scenario import SharedFile, Strike
from meshflock.scenario.settings import Radio, Settings, Swarm
from scenario.mutation import change_one

SWARM = "swarm: {formation: f.csv}\n"
MISSION = f"""{SWARM}format: 1
seed: 7
radio: {{range_m: 1e2, loss: 0.05}}
disseminate:
  files:
    - {{path: a/tile.png, holder: 007}}
    - {{path: copy/tile.png, holder: no, at_s: 40}}
    - {{path: b/tile.png, holder: no, name: south.png}}
damage:
  - {{at_s: 30, lost: [relay, 1e3]}}
  - {{at_s: 20, lost: [no]}}
faults: [{{at_s: 3, kind: silence, uavs: [007], for_s: 2}}]
safety: {{fence: [[0, 0], [100, 0], [100, 100], [0, 100], [0, 0]], no_fly: [[[70, 70], [80, 70], [80, 80]]]}}
relay: {{devices: f.csv, walls: [[0, 0, 5, 5]]}}
"""


@pytest.fixture
def load(write):
    write("f.csv", "id,x,y,z\n1e3,0,0,30\n007,50,0,30\nno,50,20.123456789,40\n")
    write("bad.csv", "id,x,y,z\n1,0,oops,0\n")
    write("a/tile.png", "north")
    write("copy/tile.png", "north")
    write("b/tile.png", "south")
    return lambda text, **options: load_scenario(write("ridge.yaml", text), **options)


def plain(scenario):
    points = {"formation": scenario.formation, "devices": scenario.devices}
    arrays = {"fleet": [each.tolist() for each in scenario.fleet], "journey": scenario.journey.offset(9).tolist()}
    return vars(scenario) | arrays | {key: each and (each.ids, each.positions.tolist()) for key, each in points.items()}


def test_a_mission_is_resolved_to_rows_and_absolute_paths(load, tmp_path):
    scenario = load(MISSION)
    assert scenario.vehicle_ids == ("1e3", "007", "no", "relay")
    assert scenario.files == (
        SharedFile(tmp_path / "a/tile.png", "tile.png", 5, 1, 0),
        SharedFile(tmp_path / "copy/tile.png", "tile.png", 5, 2, 40),
        SharedFile(tmp_path / "b/tile.png", "south.png", 5, 2, 0),
    )
    assert scenario.strikes == (Strike(20, (2,)), Strike(30, (3, 0)))
    assert (scenario.name, scenario.margin_m, scenario.time_limit_s) == ("ridge", 5, 3640)


@pytest.mark.parametrize(
    ("swarm", "separation_takeoff_floor_ceiling"),
    [
        ("formation: f.csv", (5, 0, 10, 120)),
        ("formation: {positions: {a: [0, 0, 4], b: [0, 0, 200]}}", (5, 0, 4, 220)),
        ("formation: {grid: [2, 2], spacing_m: 0.25, height_m: 0}", (0.25, 1, 1, 120)),
        ("formation: {grid: [2, 1], spacing_m: 1.234, height_m: 0}", (1.234, 2.47, 2.468, 120)),
        ("formation: {grid: [2, 2], spacing_m: 20, height_m: -0.25}, separation_m: 20", (20, 10, 9.75, 120)),
        ("formation: {grid: [2, 2], spacing_m: 20, height_m: 0}, takeoff_m: 0", (5, 0, 0, 120)),
        ("formation: {count: 30, density_per_km2: 900}, separation_m: 15, takeoff_m: 3", (15, 3, 10, None)),
    ],
)
def test_defaults_suit_the_formation(load, swarm, separation_takeoff_floor_ceiling):
    scenario = load(f"swarm: {{{swarm}}}")
    *expected, ceiling_m = separation_takeoff_floor_ceiling
    assert [scenario.separation_m, scenario.takeoff_m, scenario.floor_m] == expected
    assert scenario.ceiling_m == (ceiling_m or scenario.airborne[:, 2].max() + 60)


@pytest.mark.parametrize(
    "text",
    [MISSION, "swarm: {formation: {count: 30}}", "swarm: {formation: {grid: [7, 3], spacing_m: 0.7, height_m: 0.1}}"],
)
def test_the_json_form_rebuilds_the_same_scenario_from_any_folder(load, text):
    scenario = load(text)
    written = json.loads(json.dumps(as_json(scenario)))
    swarm = written["swarm"]
    assert None not in [swarm["separation_m"], swarm["takeoff_m"], written["heal"]["margin_m"], written["time_limit_s"]]
    assert plain(resolve(Settings.model_validate(written), Path("/absent"))) == plain(scenario)


def test_the_origin_is_one_whichever_key_gives_it(load):
    place = "{latitude_deg: 47, longitude_deg: 8, altitude_m: 400}"
    scenario = load(f"{SWARM}origin: {place}")
    assert scenario.origin.latitude_deg == 47
    assert scenario.origin == scenario.settings.px4.origin
    assert plain(load(f"{SWARM}px4: {{origin: {place}}}")) == plain(scenario)
    with pytest.raises(InputError, match=r"line 3, px4\.origin: this differs"):
        load(f"{SWARM}origin: {place}\npx4: {{origin: {place.replace('47', '46')}}}")


def test_an_override_with_no_value_clears_a_key(load):
    assert load(SWARM + "safety: {ceiling_m: 50}", overrides=["safety.ceiling_m=null"]).ceiling_m == 120


def test_empty_sections_read_as_absent(load):
    empty = load(SWARM + "radio:\ndisseminate:\n  files:\nheal:\ndamage:\nsafety:\nrelay:\n")
    assert plain(empty) == plain(load(SWARM))


def test_a_formation_follows_the_runs_seed_unless_it_has_its_own(load):
    def positions(formation, **options):
        return load(f"seed: 1\nswarm: {{formation: {formation}}}", **options).formation.positions.tolist()

    assert positions("{count: 5}", seed=2) == positions("{count: 5, seed: 2}", seed=3) != positions("{count: 5}")
    with pytest.raises(InputError, match=r"^seed: this should be greater than or equal to 0"):
        load(SWARM, seed=-1)


def files(*entries):
    return "disseminate:\n  files:\n" + "".join(f"  - {{{entry}}}\n" for entry in entries)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("damge:", "2, damge: unknown key. Did you mean 'damage'"),
        ("radio:\n  loss: 0\n  range: 5", "4, radio.range: unknown key. Did you mean 'range_m'"),
        ("radio: 120", "2, radio: this should be a section"),
        ("radio: {range_m: -5}", "2, radio.range_m: this should be greater than 0, but it is '-5'"),
        ("radio: {range_m: .nan}", "2, radio.range_m: this should be a plain number"),
        ("radio: {range_m: inf}", "2, radio.range_m: this should be (a finite number|less than)"),
        ("radio: {range_m: true}", "2, radio.range_m: this should be a plain number"),
        ("radio:\n  range_m:", "3, radio.range_m: this should be a number, but it is empty"),
        ("format: 2", "2, format: this should be 1"),
        ("heal: {margin_m: 120}", "2, heal.margin_m: .* Lower the margin"),
        ("heal: {method: direkt}", "2, heal.method: .* Did you mean 'direct'"),
        ("disseminate: {method: shedule}", "2, disseminate.method: .* Did you mean 'schedule'"),
        ("relay: {devices: f.csv, planner: papr}", "2, relay.planner: .* Did you mean 'paper'"),
        ("relay: {devices: f.csv, id: 007}", "2, relay.id: a UAV in .* is called '007' too"),
        ("relay: {devices: [1]}", "2, relay.devices: give a file's path"),
        ("relay: {devices: bad.csv}", r"2, relay.devices: .*bad\.csv, line 2, column y"),
        ("damage: [{at_s: 1, lost: 3}]", r"2, damage\[0\].lost: this should be a list"),
        ("damage: [{at_s: 1, lost: 007, 8}]", r"2, damage\[0\].8: .* `lost: \[007, 8\]`"),
        ("radio: {loss: 0,05}", r"2, radio.05: .* `loss: 0.05`"),
        ("origin: {latitude_deg: 99}", "2, origin.latitude_deg: this should be less than"),
        ("safety: {no_fly: [[[0, x]]]}", r"2, safety.no_fly\[0\]\[0\]\[1\]: this should be a plain number"),
        ("damage:\n- lost: [no]", r"3, damage\[0\].at_s: this key is missing"),
        ("damage:\n- at_s: 1\n  lost:\n  - no\n  - 07", r"6, damage\[0\].lost\[1\]: .* no id '07' .* mean '007'"),
        ("damage: [{at_s: 1, lost: [relay]}]", r"2, damage\[0\].lost\[0\]: there is no id 'relay'"),
        ("damage: [{at_s: 1, lost: [no, no]}]", r"2, damage\[0\].lost\[1\]: .* destroyed twice"),
        ("damage:\n" + "- {at_s: 1, lost: [no]}\n" * 2, r"4, damage\[1\].lost\[0\]: .* destroyed twice"),
        ("time_limit_s: 5\ndamage: [{at_s: 6, lost: [no]}]", r"3, damage\[0\].at_s: 6 s is after the time limit"),
        ("time_limit_s: 5\n" + files("path: f.csv, holder: no, at_s: 6"), "5, .*at_s: 6 s is after the time limit"),
        ("safety: {floor_m: 35}", "2, safety.floor_m: UAV '1e3' starts at 30 m, below the floor"),
        ("safety: {ceiling_m: 35}", "2, safety.ceiling_m: UAV 'no' starts at 40 m, above the ceiling"),
        ("safety: {fence: [[0, 0], [60, 0], [0, 60]]}", "2, safety.fence: UAV 'no' starts outside"),
        ("safety: {fence: []}", "2, safety.fence: .* encloses nothing"),
        ("safety: {fence: [[0, 0], [1, 1], [2, 2]]}", "2, safety.fence: .* encloses nothing"),
        ("safety: {fence: [[0, 0], [99, 90], [99, 0], [0, 99]]}", "2, safety.fence: .* crosses itself"),
        ("safety: {no_fly: [[[40, 9], [60, 9], [50, 30]]]}", r"2, safety.no_fly\[0\]: UAV 'no' starts inside a no-fly"),
        ("safety: {no_fly: [[[1, 1], [2, 2]]]}", r"2, safety.no_fly\[0\]: the zone encloses nothing"),
        ("faults: [{at_s: 1, kind: silence}]", r"2, faults\[0\]: no UAV is named"),
        ("faults: [{at_s: 1, kind: silent, uavs: [no]}]", r"2, faults\[0\].kind: .*'silence'"),
        ("faults: [{at_s: 1, kind: restart, uavs: [7]}]", r"2, faults\[0\].uavs: there is no id '7'"),
        ("faults: [{at_s: 1, kind: station_restart, uavs: [no]}]", r"2, faults\[0\]: .* Remove `uavs`"),
        (files("path: gone.png, holder: no"), r"4, disseminate.files\[0\].path: .*gone.png cannot be read"),
        (files("path: a, holder: no"), "4, .*path: .* is a folder"),
        (files('path: "a\\0", holder: no'), "4, .*path: a path cannot hold"),
        (files("path: f.csv, holder: 9"), "4, .*holder: there is no id '9'"),
        (files("path: f.csv, holder: no, name: ../x"), "4, .*name: '../x' cannot name a file"),
        (files("path: f.csv, holder: no, name: .."), "4, .*name: '..' cannot name a file"),
        (files(f"path: f.csv, holder: no, name: {'é' * 128}"), "4, .*name: .* up to 255 bytes"),
        (files("path: a/tile.png, holder: no", "path: b/tile.png, holder: 007"), "5, .* differ but are both called"),
        (files("path: f.csv, holder: no", "path: f.csv, holder: no"), "5, .* already holds 'f.csv'"),
    ],
)
def test_a_wrong_setting_is_refused_with_its_line_and_key(load, text, message):
    with pytest.raises(InputError, match=rf"ridge\.yaml, line {message}"):
        load(SWARM + text)


@pytest.mark.parametrize(
    ("formation", "message"),
    [
        ("[1, 2]", "formation: give a file's path, or a section with `count`, `grid` or `positions`"),
        ("gone.csv", r"formation: .*gone\.csv cannot be read"),
        ("{cout: 5}", "formation.cout: unknown key. Did you mean 'count'"),
        ("{gird: [2, 2]}", "formation.gird: unknown key. Did you mean 'grid'"),
        ("{postions: {}}", "formation.postions: unknown key. Did you mean 'positions'"),
        ("{grid: [2, 2]}", "formation.spacing_m: this key is missing"),
        ("{count: 2.5}", "formation.count: this should be a whole number"),
        ("{grid: [200, 200], spacing_m: 9}", "formation: .* 40,000 UAVs"),
        ("{positions: {}}", "formation.positions: this is empty"),
        ("{positions: {a: [0, 0]}}", r"formation.positions.a\[2\]: this value is missing"),
        ("{positions: {a: [0, 0, 0, 0]}}", "formation.positions.a: this should have at most 3 items"),
        ("{positions: {a: [0, 2e6, 0]}}", r"formation.positions.a\[1\]: this should be less than or equal to 1000000"),
        ("{positions: {' ': [0, 0, 0]}}", "formation.positions. : the id is empty"),
        ("{positions: {a: [0, 0, 9], b: [0, 0, 9]}}", "formation: UAVs 'a' and 'b' .* 0 m apart"),
        ("f.csv, separation_m: 20, position_error_m: 2", "separation_m: .* plus twice the position error"),
        ("f.csv, uavs: {7: {pinned: true}}", "uavs.7: there is no id '7'"),
        ("f.csv, uavs: {no: {speed: 1}}", "uavs.no.speed: unknown key. Did you mean 'speed_m_s'"),
        ("f.csv, route: {waypoints: [[0, 0, 50]], speed_m_s: 5}", "route.speed_m_s: .* no speed to heal with"),
        ("f.csv, route: {waypoints: [[9e5, 0, 50]], speed_m_s: 0.01}", "route: the route takes over"),
        ("f.csv, separation_m: 25", "separation_m: UAVs '007' and 'no' .* closer than the separation"),
    ],
)
def test_a_wrong_formation_is_explained_in_terms_of_its_own_form(load, formation, message):
    with pytest.raises(InputError, match=rf"ridge\.yaml, line 1, swarm\.{message}"):
        load(f"swarm: {{formation: {formation}}}")


def test_a_route_must_keep_every_uav_to_the_zones(load):
    def on_route(waypoints, safety):
        return load(f"swarm: {{formation: f.csv, route: {{waypoints: {waypoints}}}}}\nsafety: {safety}")

    zone = "{no_fly: [[[100, 100], [200, 100], [200, 200], [100, 200]]]}"
    assert on_route("[[300, 0, 33], [300, 300, 33], [0, 300, 33], [0, 0, 33]]", zone).zones.no_fly
    along_its_side = on_route(f"[[{100 / 3!r}, 40, 33]]", zone).zones.no_fly
    assert [np.ptp(each, axis=0).round().tolist() for each in along_its_side] == [[100, 133]]
    with pytest.raises(InputError, match=r"inside a no-fly zone, .* somewhere on the route"):
        on_route("[[300, 300, 33]]", zone)
    with pytest.raises(InputError, match=r"UAV '007' is outside the fence, .* on the route, .* before waypoint 1"):
        on_route("[[90, 7, 33]]", "{fence: [[-1, -1], [100, -1], [100, 100], [-1, 100]]}")
    with pytest.raises(InputError, match=r"UAV 'no' may reach 66.* m, above the ceiling"):
        on_route("[[30, 7, 60]]", "{ceiling_m: 60}")


def test_oversized_files_and_device_lists_are_refused(load, write):
    os.truncate(write("huge.bin", ""), 1_000_000_001)
    with pytest.raises(InputError, match="the limit is 1,000,000,000"):
        load(SWARM + files("path: huge.bin, holder: no"))
    os.truncate(write("huge.bin", ""), 1_000_000_000)
    with pytest.raises(InputError, match="the limit is 10,000,000,000"):
        load(SWARM + files(*(f"path: huge.bin, holder: no, name: {k}" for k in range(11))))
    write("many.csv", "id,x,y,z\n" + "".join(f"{k},0,0,0\n" for k in range(1001)))
    with pytest.raises(InputError, match="1,001 devices"):
        load(SWARM + "relay: {devices: many.csv}")


def test_five_thousand_uavs_may_fly_for_hours_but_not_for_days(load):
    swarm = "swarm: {formation: {grid: [100, 50], spacing_m: 50}}\n"
    assert len(load(f"{swarm}stay_s: 40000").formation) == 5000
    with pytest.raises(InputError, match="stay_s: 5,000 UAVs can be flown for 40,000 s, not 40,001"):
        load(f"{swarm}stay_s: 40001")


def test_settings_made_in_python_resolve_and_name_the_key_at_fault(tmp_path):
    formation = Grid(grid=(3, 2), spacing_m=20)
    assert len(resolve(Settings(swarm=Swarm(formation=formation)), tmp_path).formation) == 6
    with pytest.raises(InputError, match=r"^swarm\.separation_m: "):
        resolve(Settings(swarm=Swarm(formation=formation, separation_m=21)), tmp_path)
    with pytest.raises(ValidationError, match="not True"):
        Radio(range_m=True)


@settings(max_examples=200, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.data(), st.sampled_from([None, "", "x", "0", "-1", "1e-300", "1e300", "nan", True, [], [[]], {}, {"a": 1}]))
def test_any_one_value_changed_gives_a_scenario_that_rebuilds_or_an_error_with_a_line(load, data, value):
    written = as_json(load(MISSION))
    change_one(data, written, value)
    try:
        scenario = load(json.dumps(written))
        valid = plain(resolve(Settings.model_validate(as_json(scenario)), Path("/absent"))) == plain(scenario)
    except InputError as error:
        valid = "ridge.yaml, line 1, " in str(error)
    assert valid
