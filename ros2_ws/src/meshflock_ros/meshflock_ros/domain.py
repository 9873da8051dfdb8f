"""Gives each run a part of the ROS graph to itself."""

import contextlib
import hashlib
import secrets
import socket
from collections.abc import Iterator
from typing import Any, NamedTuple

from meshflock.core.errors import BackendError
from meshflock.scenario.scenario import Scenario
from meshflock_ros.options import Options

# Above these, DDS's ports run into the range that Linux hands out. People choose low ids, so start at the top.
_DOMAIN_IDS = range(100, 0, -1)


class Domain(NamedTuple):
    id: int
    namespace: str
    """Of all the run's nodes and topics: empty unless another run has the same domain."""
    token: str
    """In the names of the lock-step topics, which keeps them apart from those of a run on another machine too."""
    network: bool
    """Whether DDS may leave loopback."""


def shared_token(scenario: Scenario) -> str:
    """The same on every machine that has the same mission, wherever its files lie."""
    paths: dict[str, Any] = {
        "disseminate": {"files": {"__all__": {"path"}}, "weights": True},
        "heal": {"weights"},
        "relay": {"task", "data"},
    }
    return hashlib.sha256(scenario.settings.model_dump_json(exclude=paths).encode()).hexdigest()[:16]


@contextlib.contextmanager
def reserve_domain(options: Options, shared: str | None = None) -> Iterator[Domain]:
    """The user's domain or else a free one, held until the run ends.

    With a `shared` token other machines must find the run, so the domain is by default ROS's own, and must be free.
    """
    token = shared or secrets.token_hex(8)
    candidates = _DOMAIN_IDS if options.domain_id is None and not shared else [options.domain_id or 0]
    # An abstract socket's name is a lock that all users share and that the kernel frees however its holder ends.
    with socket.socket(socket.AF_UNIX) as lock:
        for domain_id in candidates:
            with contextlib.suppress(OSError):
                lock.bind(f"\0meshflock-ros-domain-{domain_id}")
                break
        if shared and not lock.getsockname():
            raise BackendError(f"another run holds the domain {domain_id}. Set another ROS_DOMAIN_ID on every machine.")
        yield Domain(domain_id, "" if lock.getsockname() else f"/run_{token}", token, options.network)
