import ast
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from needs import need_module, private_network

need_module("rclpy")

from meshflock.scenario.load import load_scenario
from meshflock_ros import launching, loopback
from meshflock_ros.launching import LAUNCHES, Refusal, processes
from ros.missions import MESHFLOCK, Run, running, write_endless_scenario, write_scenario
from waiting import wait_for

CHECKOUT = Path(__file__).parents[2]
BARE = {"PATH": f"{MESHFLOCK.parent}:/usr/bin:/bin:/usr/sbin:/sbin"}


def planned(name, environment=BARE, **arguments):
    return processes(CHECKOUT / "launch" / f"{name}.launch.py", arguments, environment)


def options(process):
    return {word for word in process.command[3:] if word.startswith("--")} - {"--"}


@pytest.fixture
def launch(tmp_path):
    """Starts a launch file's first process, behind a prefix."""
    runs = []

    def launch(name, prefix, **arguments):
        main, *_ = planned(name, **{key: str(value) for key, value in arguments.items()})
        runs.append(Run([*prefix, *main.command], tmp_path / f"run{len(runs)}", main.environment))
        return runs[-1]

    yield launch
    for run in runs:
        run.kill()


@pytest.fixture
def desktop(tmp_path):
    """An environment whose rviz2 prints its own environment."""
    program = tmp_path / "rviz2"
    program.write_text("#!/bin/sh\nenv\n")
    program.chmod(0o755)
    return {"PATH": f"{tmp_path}:{BARE['PATH']}", "DISPLAY": ":0"}


def test_every_launch_file_is_described_and_has_its_scenario_and_world():
    files = list((CHECKOUT / "launch").glob("*.launch.py"))
    assert {file.name for file in files} == LAUNCHES.keys()
    for file in files:
        assert ast.unparse(ast.parse(file.read_text()).body[-1]).endswith("return describe(__file__)")
        assert load_scenario(CHECKOUT / "config" / LAUNCHES[file.name].scenario).formation.ids
        assert (CHECKOUT / "worlds" / f"{LAUNCHES[file.name].world}.sdf").is_file()


def test_a_python_without_the_core_can_plan_a_launch():
    package_folder = Path(launching.__file__).parents[1]
    subprocess.run([sys.executable, "-S", "-c", "import meshflock_ros.launching"], cwd=package_folder, check=True)


def test_arguments_become_options():
    given = {"backend": "px4", "px4": "my px4", "seed": "0", "real_time": "False", "keep_received": "true"}
    [run] = planned("mission", scenario="-a b.yaml", heal_method="addiff-gt", **given)
    expected = {"--backend=px4", "--px4=my px4", "--seed=0", "--keep-received", "--set=heal.method=addiff-gt"}
    assert options(run) == expected
    assert run.command[-2:] == ["--", "-a b.yaml"]


@pytest.mark.parametrize(
    ("arguments", "world"),
    [({}, "relay"), ({"world": "field"}, "field"), ({"backend": "ros"}, None), ({"scenario": "mine.yaml"}, None)],
)
def test_a_launch_files_world_goes_only_with_its_own_scenario_in_gazebo(arguments, world):
    worlds = {word for word in options(planned("relay", **arguments)[0]) if word.startswith("--world")}
    assert worlds == ({f"--world={world}"} if world else set())


@pytest.mark.parametrize(
    ("name", "arguments", "environment", "message"),
    [
        ("mission", {"backend": "gazbo"}, BARE, "backend cannot be 'gazbo'. Choose from: ros, gazebo, px4"),
        ("mission", {"rviz": "yes"}, BARE, "Choose from: true, false"),
        ("mission", {"bakend": "ros"}, BARE, "no argument 'bakend'. Choose from: scenario, backend"),
        ("uav", {}, BARE, "needs id:="),
        ("station", {}, BARE, "needs remote:="),
        ("mission", {"gui": "true"}, BARE, "needs a display"),
        ("mission", {}, {"PATH": "/nowhere"}, "source ros2_ws/.venv/bin/activate"),
        ("mission", {"rviz": "true"}, {"PATH": str(MESHFLOCK.parent), "DISPLAY": ":0"}, "apt install ros-jazzy-rviz2"),
    ],
)
def test_a_launch_that_cannot_start_is_refused_with_the_cure(name, arguments, environment, message):
    with pytest.raises(Refusal, match=message):
        planned(name, environment, **arguments)


@pytest.mark.parametrize(("users", "domain"), [({}, "0"), ({"ROS_DOMAIN_ID": ""}, "0"), ({"ROS_DOMAIN_ID": "7"}, "7")])
def test_all_processes_are_in_the_domain_of_the_users_tools(desktop, users, domain):
    assert [each.environment["ROS_DOMAIN_ID"] for each in planned("mission", desktop | users, rviz="true")] == [
        domain
    ] * 2


@pytest.mark.parametrize("network", ["false", "true"])
def test_rviz_stays_on_loopback_unless_the_network_is_allowed(desktop, network):
    _, rviz = planned("mission", desktop, rviz="true", network=network)
    assert Path(rviz.command[rviz.command.index("-d") + 1]).is_file()
    printed = subprocess.run(rviz.command, env=rviz.environment, capture_output=True, text=True, check=True).stdout
    assert (f"FASTRTPS_DEFAULT_PROFILES_FILE={loopback.PROFILE}" in printed) == (network == "false")


def test_a_wrong_method_is_refused_with_the_choices(launch):
    run = launch("healing", private_network(), backend="ros", heal_method="zzz")
    assert run.wait() == 2
    assert "addiff-gt" in run.stderr


def test_the_papers_mission_flies_in_gazebo_on_the_papers_own_methods(launch):
    need_module("gz")
    need_module("torch")
    run = launch("papers", private_network(), out="out", real_time="false")
    assert run.wait() == 0, run.stderr
    summary = json.loads((run.out / "summary.json").read_text())
    assert (summary["ok"], summary["backend"], summary["believed_lost"]) == (True, "gazebo", [3, 8])
    assert summary["disseminate"]["methods"] == ["gnn"]
    assert (summary["relay"]["method"], summary["relay"]["learner"]) == ("paper", "dsgd")
    assert summary["relay"]["relays"][0]["flown_m"] > 0
    heal = summary["heal"]
    assert {(flight["method"], flight["repaired"]) for flight in heal["flights"]} == {("addiff-gt", False)}
    assert all(flight["weights_bytes"] and flight["movers"] for flight in heal["flights"])
    assert (heal["repaired"], heal["surveys_s"]) == (False, [])


def test_a_uav_launched_apart_joins_the_station(launch, tmp_path):
    shared = {"scenario": write_scenario(tmp_path), "backend": "ros", "seed": 3}
    station = launch("station", private_network(), remote="a-b", out="out", real_time="false", **shared)
    assert station.domain() == (0, "/")
    beside = [shutil.which("nsenter"), f"--target={station.process.pid}", "--user", "--net", "--preserve-credentials"]
    uav = launch("uav", beside, id="a-b", **shared)
    assert (station.wait(), uav.wait()) == (0, 0), station.stderr + uav.stderr


def test_a_run_whose_launch_dies_with_its_terminal_writes_its_results_and_ends(launch, tmp_path):
    parent = [*private_network(), "sh", "-c", '"$@" & wait', "sh"]
    arguments = {"backend": "ros", "out": "out", "keep_received": "true", "real_time": "false"}
    run = launch("mission", parent, scenario=write_endless_scenario(tmp_path), **arguments)
    run.until(lambda: any(run.out.glob("received/*/*")))
    started = psutil.Process(run.process.pid).children(recursive=True)
    os.killpg(run.process.pid, signal.SIGHUP)
    wait_for(lambda: not any(map(running, started)))
    assert "the run was interrupted" in json.loads((run.out / "summary.json").read_text())["reasons"]
