"""What tests need of the machine. Without it they skip, except in CI, where they fail."""

import functools
import importlib.util
import os
import subprocess

import pytest

_PRIVATE_NETWORK = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


def need_module(name):
    if importlib.util.find_spec(name) is None:
        lacking(f"{name} is not installed here. `make test` installs it and runs these tests.")


@functools.cache
def private_network():
    """The start of a command that runs the rest, under the same pid, with no network but a loopback of its own."""
    if subprocess.run([*_PRIVATE_NETWORK, "true"]).returncode:
        lacking("no network namespace could be made. Install iproute2, and allow user namespaces or run as root.")
    return _PRIVATE_NETWORK


def lacking(reason):
    if os.environ.get("CI"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason, allow_module_level=True)
