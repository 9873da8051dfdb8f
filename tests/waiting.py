"""Waiting for what happens in another thread or process, however busy the machine is."""

import time

PATIENCE_S = 240


def wait_for(condition, meanwhile=lambda: None, every_s=0.05):
    """The first true value of `condition`."""
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        meanwhile()
        time.sleep(every_s)
    return value
