"""Keeps DDS on 127.0.0.1."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

import psutil

from meshflock.core.errors import BackendError

PROFILE = Path(__file__).with_name("loopback.xml")

_FORCED = {
    "RMW_IMPLEMENTATION": "rmw_fastrtps_cpp",
    "FASTRTPS_DEFAULT_PROFILES_FILE": str(PROFILE),
    # Or a DEFAULT_FASTRTPS_PROFILES.xml in the working folder would replace the profile.
    "SKIP_DEFAULT_XML_FILE": "1",
    # With any other value, LOCALHOST included, ROS adds transports or peers of its own to the profile.
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
}
_IGNORED = ("FASTDDS_", "FASTRTPS_", "RMW_", "ROS_DISCOVERY_SERVER", "ROS_LOCALHOST_ONLY", "ROS_STATIC_PEERS")


def confined(network: bool) -> contextlib.AbstractContextManager[None]:
    """`_loopback_only`, unless the user has allowed the network."""
    return contextlib.nullcontext() if network else _loopback_only()


@contextlib.contextmanager
def _loopback_only() -> Iterator[None]:
    """For a block that loads or starts DDS, which reads the environment then. Raises BackendError if it listens widely.

    Fast DDS carries on with its defaults when it cannot use a profile, so the sockets themselves are checked.
    """
    users = dict(os.environ)
    exposed_before = _exposed_sockets()
    _set_environment({name: value for name, value in users.items() if not name.startswith(_IGNORED)} | _FORCED)
    try:
        yield
    finally:
        _set_environment(users)
    if _exposed_sockets() - exposed_before:
        raise BackendError(
            f"DDS opened sockets beyond loopback, because it did not use {PROFILE}. If this process uses ROS for "
            "something else, name that file in FASTRTPS_DEFAULT_PROFILES_FILE before it starts. "
            "To allow the network, set MESHFLOCK_ROS_NETWORK=1."
        )


def _exposed_sockets() -> set[tuple[object, ...]]:
    return {each.laddr for each in psutil.Process().net_connections("udp") if each.laddr[0] != "127.0.0.1"}


def _set_environment(variables: dict[str, str]) -> None:
    for name in os.environ.keys() - variables.keys():
        del os.environ[name]
    os.environ.update(variables)
