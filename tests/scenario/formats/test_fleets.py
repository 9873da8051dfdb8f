import pytest

from meshflock.core.errors import InputError
from meshflock.scenario.check import check
from meshflock.scenario.load import load_scenario
from meshflock.scenario.readers import read_formation


@pytest.mark.parametrize(
    "text",
    [
        "crazyflies:\n- {id: 007, initialPosition: [1, 2, 0]}\n- {id: no, initialPosition: [1e1, -.5, 0]}",
        "robots:\n  007: {initial_position: [1, 2, 0]}\n  spare: {enabled: False}\n"
        "  no: {enabled: yes, initial_position: [10, -0.5, 0]}\nrobot_types: {cf21: {}}",
        "drones:\n- {model_name: 007, xyz: [1, 2, 0], payload: [{model_name: gps}]}\n"
        "- {model_name: no, xyz: [10, -0.5, 0]}\nobjects: [{model_name: gate}]",
    ],
)
def test_each_format_gives_the_enabled_vehicles_with_ids_as_typed(write, text):
    formation = read_formation(write("c.YML", text))
    assert formation.ids == ("007", "no")
    assert formation.positions.tolist() == [[1, 2, 0], [10, -0.5, 0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("uavs: []", "no `crazyflies:`, `robots:` or `drones:`"),
        ("crazyflies:", "line 1, crazyflies: this should be a list"),
        ("crazyflies: [3]", r"crazyflies\[0\]: this is not a vehicle"),
        ("crazyflies:\n- initialPosition: [0, 0, 0]", r"line 2, crazyflies\[0\].id: .* no id"),
        ("crazyflies:\n- id: 1\n  initialPosition: [0, 0]", r"line 3, crazyflies\[0\].initialPosition: three"),
        ("crazyflies:\n" + "- {id: 1, initialPosition: [0, 0, 0]}\n" * 2, "line 3, .* repeated .first at line 2"),
        ("drones: [{xyz: [0, 0, 0]}]", r"drones\[0\].model_name: .* no id"),
        ("drones: [{model_name: a}]\norigin: {latitude: 4}", "line 2, origin: this needs a latitude, a longitude"),
        ("robots: [a]", "robots: this should name the vehicles"),
        ("robots:\n  a: {enabled: false}", "no vehicle is enabled"),
        ("robots:\n  a: {enabled: maybe}", "line 2, robots.a.enabled: .* neither true nor false"),
        ("robots:\n  a: {initial_position: [0, .nan, 0]}", r"line 2, robots.a.initial_position\[1\]: .* not a number"),
    ],
)
def test_a_wrong_vehicle_is_refused_with_the_place(write, text, message):
    with pytest.raises(InputError, match=rf"c\.yaml.*{message}"):
        read_formation(write("c.yaml", text))


def test_crazyswarms_own_grid_takes_off_at_its_own_spacing(write, sample):
    scenario = load_scenario(write("s.yaml", f"swarm: {{formation: '{sample('crazyswarm1_49.yaml')}'}}"))
    assert scenario.formation.ids == tuple(str(k) for k in range(1, 50))
    assert scenario.airborne[[0, -1]].tolist() == [[1.5, 1.5, 1], [-1.5, -1.5, 1]]
    assert scenario.separation_m == 0.5


def test_crazyswarm_2s_own_file_has_one_enabled_vehicle(sample):
    assert read_formation(sample("crazyswarm2_crazyflies.yaml")).ids == ("cf231",)


def test_a_disabled_vehicle_is_named(write):
    checked = check(write("c.yaml", "robots:\n  a: {initial_position: [0, 0, 0]}\n  b: {enabled: no}"))
    assert checked.warnings[0].endswith("line 3, robots.b: b is disabled, and is left out.")


def test_an_aerostack_world_in_json_gives_its_origin(write):
    world = '{"origin": {"latitude": 40.5, "longitude": -3.5, "altitude": 100}, "drones": [{"model_name": "a"}]}'
    checked = check(write("world.json", world))
    assert (checked.origin, checked.formation.positions.tolist()) == ((40.5, -3.5, 100), [[0, 0, 0]])


def test_aerostacks_own_world_has_three_drones_and_no_sensors(sample):
    result = check(sample("aerostack2_world_swarm.yaml")).as_json()
    assert result["positions"] == {"drone0": [-2, 0, 0.2], "drone1": [2, 0, 0.2], "drone2": [0, 0, 0.2]}
    assert list(result["origin"].values()) == [40.337494, -3.883197, 100]
