from needs import need_module, private_network

need_module("rclpy")


def test_a_hurried_run_starts_parameter_services_only_once_somebody_could_call_them(start):
    run = start(script="hurried_graph.py", prefix=private_network())
    assert run.wait() == 0, run.stderr
    assert run.stdout.split() == ["0", "6"]


def test_a_bare_round_trip_is_timed(start):
    run = start(script="-mmeshflock_ros.round_trip", prefix=private_network())
    assert run.wait() == 0, run.stderr
    assert float(run.stdout) > 0
