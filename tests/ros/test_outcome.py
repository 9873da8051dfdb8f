import json

from needs import need_module

need_module("rclpy")

from meshflock.scenario.load import load_scenario
from meshflock.sim.mission import run
from ros.missions import outcome, write_scenario


def simulated(scenario, seed=None):
    out = scenario.with_name(f"sim{seed}")
    result = run(load_scenario(scenario, seed), out=out, keep_received=True)
    assert result.summary.ok
    assert result.summary.heal.flights
    return outcome(out)


def test_the_command_gives_the_outcome_of_sim(tmp_path, start):
    devices = {"positions": {"d1": [0, 20, 0], "d2": [15, 40, 0], "d3": [40, 25, 0]}}
    scenario = write_scenario(tmp_path, relay={"devices": devices, "rounds": 5})
    expected = simulated(scenario)
    (tmp_path / "yaml.py").write_text("raise SystemExit('a file in the working folder was imported')")

    flight = start(scenario, "--json", folder=tmp_path, RCUTILS_LOGGING_USE_STDOUT="1")

    assert flight.wait() == 0, flight.stderr
    assert json.loads(flight.stdout)["backend"] == "ros"
    assert outcome(flight.out) == expected


def test_a_split_swarm_with_large_messages_flies_twice_in_one_process(tmp_path, start):
    radio = {"range_m": 100, "loss": 0.05, "frames_per_phase": 64, "frame_bytes": 9000}
    scenario = write_scenario(tmp_path, file_bytes=1_500_000, radio=radio)
    expected = simulated(scenario)

    flight = start(scenario, script="fly_twice.py", folder=tmp_path, MESHFLOCK_ROS_SWARM_PROCESSES="2")

    assert flight.wait() == 0, flight.stderr
    assert flight.stdout.splitlines() == ["ground swarm_0 swarm_3"] * 2 + ["interruptible"]
    assert outcome(tmp_path / "first") == outcome(tmp_path / "second") == expected


def test_two_runs_in_one_domain_do_not_hear_each_other(tmp_path, start):
    scenario = write_scenario(tmp_path)
    expected = [simulated(scenario, seed) for seed in (1, 2)]
    first = start(scenario, "--seed", "1")
    domain, namespace = first.domain()
    # The first run waits for its station, with its tick and its swarm's answer on offer, while the second flies.
    ground = first.child("ground")
    ground.suspend()
    second = start(scenario, "--seed", "2", ROS_DOMAIN_ID=str(domain))
    second.until_flying()
    ground.resume()

    assert [first.wait(), second.wait()] == [0, 0], first.stderr + second.stderr
    assert [outcome(first.out), outcome(second.out)] == expected
    assert second.domain()[0] == domain
    assert second.domain()[1] != namespace
