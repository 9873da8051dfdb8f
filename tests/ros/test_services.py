import json
from pathlib import Path

from needs import need_module

need_module("rclpy")

from meshflock.scenario.load import load_scenario
from meshflock.sim.mission import run
from meshflock_ros.loopback import PROFILE
from ros.missions import outcome, write_scenario

SCOUT = Path(__file__).parents[2] / "examples/ros_node/scout.py"


def test_users_nodes_share_a_file_command_the_swarm_and_land_it(tmp_path, start):
    flight = start(write_scenario(tmp_path, damage=[]), "--set", "stay_s=100000")
    domain, _ = flight.domain()
    beside = {
        "ROS_DOMAIN_ID": str(domain),
        "FASTRTPS_DEFAULT_PROFILES_FILE": str(PROFILE),
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
    }
    scout = start(
        "--ros-args", "-p", "use_sim_time:=true", "-p", "reporter:=1", "-p", "scout:=6", script=SCOUT, **beside
    )
    assert scout.wait() == 0, scout.stderr
    operator = start(script="operator_node.py", **beside)
    assert operator.wait() == 0, operator.stderr
    assert flight.wait() == 0, flight.stderr

    seen = json.loads(operator.stdout)
    assert [seen[key] for key in ("use_sim_time", "hold", "destroy", "resume", "land")] == [True] * 5
    assert (seen["parent"], seen["destroyed"]) == ("map", "lost")
    assert "no id '55'" in seen["unknown"]
    assert "cannot name a file" in seen["escape"]
    assert "height" in seen["unsafe"]
    summary, tracks, received = outcome(flight.out)
    assert (summary["landed"], summary["believed_lost"]) == (True, [5])
    assert json.loads(received[Path("received/6/sighting.json")])["z"] == 35
    assert {file["name"]: file["status"] for file in summary["disseminate"]["files"]}["sighting.json"] == "delivered"
    assert float(tracks.splitlines()[-1].split(",")[-1]) == 0


def test_a_uav_that_joins_from_another_process_changes_nothing(tmp_path, start):
    scenario = write_scenario(tmp_path)
    run(load_scenario(scenario), out=tmp_path / "sim")
    flight = start(scenario, "--remote", "5", ROS_DOMAIN_ID="37")
    joiner = start(scenario, "5", script="-mmeshflock_ros.join", ROS_DOMAIN_ID="37")
    assert [flight.wait(), joiner.wait()] == [0, 0], flight.stderr + joiner.stderr
    assert outcome(flight.out)[:2] == outcome(tmp_path / "sim")[:2]


def test_a_uav_that_finds_no_run_says_so(tmp_path, start):
    variables = {"ROS_DOMAIN_ID": "38", "MESHFLOCK_ROS_TIMEOUT_S": "1"}
    joiner = start(write_scenario(tmp_path), "5", script="-mmeshflock_ros.join", **variables)
    assert joiner.wait() == 1
    assert "the run was not found" in joiner.stderr
