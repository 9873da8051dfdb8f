"""Deployed programs as the launch files start them, commanded and watched through ROS."""

import json
import sys
from pathlib import Path

import pytest

from needs import need_module, private_network

need_module("rclpy")

from meshflock.deploy.programs.deployment import deploy
from meshflock_ros.launching import Refusal, processes
from ros.missions import MESHFLOCK, Run
from sim.flying import chain, scenario
from waiting import wait_for

LAUNCH = Path(__file__).parents[2] / "launch"
BARE = {"PATH": f"{MESHFLOCK.parent}:/usr/bin:/bin:/usr/sbin:/sbin", "MESHFLOCK_ROS_NETWORK": "1"}


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("uav", {"bundle": "b", "network": "true"}, "network is for a simulation"),
        ("station", {"remote": "1", "interface": "wlan0"}, "Give bundle"),
        ("device", {}, "needs bundle:="),
    ],
)
def test_a_bundle_goes_with_no_argument_of_a_simulation(name, arguments, message):
    with pytest.raises(Refusal, match=message):
        processes(LAUNCH / f"{name}.launch.py", arguments, BARE)


def test_a_node_starts_the_swarm_shares_a_file_and_moves_a_uav_with_dds_on_loopback(tmp_path, request):
    first, second, station = deploy(
        scenario(chain(2), link={"interface": "wlan7"}), tmp_path / "b", autopilot=False
    ).bundles
    runs, prefix = {}, private_network()
    for bundle in station, first, second:
        name = bundle.name.partition("-")[0]
        for process in processes(LAUNCH / f"{name}.launch.py", {"bundle": str(bundle), "interface": "lo"}, BARE):
            runs[bundle, process.name] = run = Run(
                [*prefix, *process.command], tmp_path / str(len(runs)), process.environment
            )
            request.addfinalizer(run.kill)
            if len(runs) == 1:
                run.until(lambda run=run: "is running" in run.stderr)
                prefix = ["nsenter", f"--target={run.process.pid}", "--user", "--net", "--preserve-credentials"]
    script = Path(__file__).with_name("field_node.py")
    node = Run([*prefix, sys.executable, "-m", "meshflock_ros.beside", sys.executable, script], tmp_path / "node", {})
    request.addfinalizer(node.kill)
    wait_for(lambda: any(run.process.poll() is not None for run in (node, *runs.values())))
    assert node.process.poll() == 0, [run.stderr for run in (node, *runs.values())]
    seen = json.loads(node.stdout)
    assert "that is flying" in seen["refusal"]
    assert seen["place"] == pytest.approx([-5, 0, 30], abs=0.01)
    assert (second / "inbox" / "note").read_bytes() == b"hello"
    for (_, name), run in runs.items():
        if name == "ros":
            sockets = Path(f"/proc/{run.process.pid}/net/udp").read_text().splitlines()[1:]
            own = {path.readlink().name for path in Path(f"/proc/{run.process.pid}/fd").iterdir()}
            bound = {line.split()[1][:8] for line in sockets if f"socket:[{line.split()[9]}]" in own}
            assert bound == {"0100007F"}  # 127.0.0.1
