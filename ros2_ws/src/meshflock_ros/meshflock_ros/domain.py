"""Gives each run a part of the ROS graph to itself."""

import contextlib
import secrets
import socket
from collections.abc import Iterator
from typing import NamedTuple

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


@contextlib.contextmanager
def reserve_domain(options: Options) -> Iterator[Domain]:
    """The user's domain or else a free one, held until the run ends."""
    token = secrets.token_hex(8)
    candidates = _DOMAIN_IDS if options.domain_id is None else [options.domain_id]
    # An abstract socket's name is a lock that all users share and that the kernel frees however its holder ends.
    with socket.socket(socket.AF_UNIX) as lock:
        for domain_id in candidates:
            with contextlib.suppress(OSError):
                lock.bind(f"\0meshflock-ros-domain-{domain_id}")
                break
        yield Domain(domain_id, "" if lock.getsockname() else f"/run_{token}", token, options.network)
