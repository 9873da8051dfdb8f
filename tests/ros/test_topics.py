import json
from itertools import pairwise

import pytest

from needs import need_module

need_module("rclpy")

from meshflock_ros.loopback import PROFILE
from ros.missions import write_endless_scenario


def heard(watcher):
    topics = {}
    for line in watcher.stdout.split("\n")[:-1]:
        topic, time_s, value = json.loads(line)
        topics.setdefault(topic, []).append((time_s, value))
    return topics


def test_an_outside_node_follows_a_run(tmp_path, start):
    flight = start(write_endless_scenario(tmp_path))
    domain, namespace = flight.domain()
    # Lock step holds the mission at its start until the watcher is connected.
    ground = flight.child("ground")
    ground.suspend()
    watcher = start(
        script="watcher.py",
        ROS_DOMAIN_ID=str(domain),
        FASTRTPS_DEFAULT_PROFILES_FILE=str(PROFILE),
        ROS_AUTOMATIC_DISCOVERY_RANGE="SYSTEM_DEFAULT",
    )
    watcher.until(lambda: "parameters" in heard(watcher))
    ground.resume()
    flight.until(lambda: any(time_s > 60 for time_s, _ in heard(watcher).get("/uav_5/odometry", ())))
    topics = heard(watcher)

    assert namespace == "/"
    assert topics["parameters"] == [(0, ["é", 5.0])]
    assert topics["/clock"][-1][0] > 2
    assert "picture" in [kind for _, (kind, _) in topics["/station/events"]]

    odometry = topics["/uav_5/odometry"]
    assert all(later - earlier > 0.0999 for (earlier, _), (later, _) in pairwise(odometry))
    assert odometry[-1][1] == pytest.approx([*topics["/uav_5/setpoint"][-1][1], 0, 0, 0])
    assert min(value[3] for _, value in odometry) < 0, "it flies west to mend the chain"
    assert topics["/uav_5/progress"][-1][1] >= 2 * 30_000 / 1400
    assert ("file", "north.bin") in [(kind, detail.get("name")) for _, (kind, detail) in topics["/uav_5/events"]]

    destroyed = [time_s for topic, rows in topics.items() if topic.startswith("/uav3/") for time_s, _ in rows]
    assert max(destroyed) < 2
