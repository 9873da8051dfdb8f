import json
import sys
from pathlib import Path

import yaml

from needs import need_module

need_module("rclpy")

from meshflock.core.bundled import CONFIG
from meshflock.results.bag import TOPICS
from ros.missions import write_scenario

CONFIGURATION = CONFIG / "meshflock.rviz"


def latest(viewer):
    return dict(json.loads(line) for line in viewer.stdout.split("\n")[:-1])


def test_the_configuration_shows_all_that_a_run_draws(tmp_path, start):
    rviz = yaml.safe_load(CONFIGURATION.read_text())["Visualization Manager"]
    fixed, views = rviz["Global Options"]["Fixed Frame"], [rviz["Views"]["Current"], *rviz["Views"]["Saved"]]
    topics = {display["Topic"]["Value"] for display in rviz["Displays"] if "Topic" in display}
    assert topics == {topic for topic, kind in TOPICS.items() if kind.endswith("/MarkerArray")}

    devices = {"positions": {"x": [100, 0, 0], "y": [118, 0, 0], "z": [136, 0, 0]}}
    flight = start(write_scenario(tmp_path, relay={"devices": devices, "rounds": 100_000}))
    command = sys.executable, Path(__file__).with_name("viewer.py"), CONFIGURATION
    viewer = start(*command, script="-mmeshflock_ros.beside", ROS_DOMAIN_ID=str(flight.domain()[0]))
    healed = {
        "/meshflock/swarm": {"uavs": [fixed, 5, 5], "lost": [fixed, 1, 0]},
        "/meshflock/links": {"links": [fixed, 8, 8]},
        "/meshflock/holdings": {"held": [fixed, 10, 0]},
        "/meshflock/scenery": {"devices": [fixed, 3, 0]},
        **{view["Target Frame"]: fixed for view in views},
    }
    flight.until(lambda: all(latest(viewer).get(name) == value for name, value in healed.items()))
    flight.until(lambda: latest(viewer).get("/meshflock/tours", {}).keys() == {"relays", "tours"})
