import os
import signal

from needs import need_module

need_module("rclpy")

from ros.missions import outcome, running, write_endless_scenario
from waiting import wait_for


def reasons(flight):
    return str(outcome(flight.out)[0])


def test_no_child_outlives_a_killed_run(tmp_path, start):
    flight = start(write_endless_scenario(tmp_path))
    children = flight.until_flying()
    children[0].suspend()  # So that it cannot tidy up by itself.
    flight.process.kill()
    wait_for(lambda: not any(map(running, children)))


def test_no_child_outlives_a_run_that_is_killed_as_it_starts(tmp_path, start):
    flight = start(write_endless_scenario(tmp_path))
    child = flight.child("swarm_0")
    flight.process.kill()
    wait_for(lambda: not running(child))


def test_ctrl_c_ends_the_run_quietly(tmp_path, start):
    flight = start(write_endless_scenario(tmp_path))
    children = flight.until_flying()
    os.killpg(flight.process.pid, signal.SIGINT)

    flight.wait()
    assert "the run was interrupted" in reasons(flight)
    assert not any(map(running, children))
    assert "Traceback" not in flight.stderr


def test_a_child_that_dies_is_named(tmp_path, start):
    flight = start(write_endless_scenario(tmp_path))
    swarm, ground = flight.until_flying()
    ground.kill()

    assert flight.wait() == 1
    assert "the back end failed: the ROS process ground (hosting station) was killed by signal 9" in reasons(flight)
    assert not running(swarm)


def test_a_child_that_never_starts_is_named(tmp_path, start):
    flight = start(write_endless_scenario(tmp_path), MESHFLOCK_ROS_TIMEOUT_S="1")
    swarm = flight.child("swarm_0")
    swarm.suspend()

    assert flight.wait() == 1
    assert "the back end failed: the ROS node swarm_0 never started" in reasons(flight)
    assert not running(swarm)
