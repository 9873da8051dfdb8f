"""The workers that a user asks for."""

import os
from contextlib import AbstractContextManager, closing, nullcontext

from meshflock.core.extras import require_extra
from meshflock.core.workers.local import Processes
from meshflock.core.workers.seam import Workers


def open_workers(count: int | None = None, address: str | None = None) -> AbstractContextManager[Workers]:
    """On the Ray cluster at `address`, or else on this machine. By default there is one for each core."""
    if address is None:
        return closing(Processes(count or len(os.sched_getaffinity(0))))
    require_extra("ray", "working on a cluster", "ray")
    from meshflock.core.workers.cluster import Cluster

    return closing(Cluster(address, count))


def workers_if_asked(count: int | None, address: str | None) -> AbstractContextManager[Workers | None]:
    """For work that by default stays in this process."""
    return nullcontext() if count is None and address is None else open_workers(count, address)
