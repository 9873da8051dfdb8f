"""Workers on a running Ray cluster. Nothing here starts one.

Each Ray task hands its work to a local worker of its node. So a task that hangs or crashes ends as it would at home,
and an error of Ray's means that the cluster lost the task, which is then sent again.
"""

import contextlib
import functools
import hashlib
import itertools
import logging
import os
import pickle
import socket
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import ray
from ray.exceptions import RayError, RayTaskError

import meshflock
from meshflock.core.errors import BackendError, InputError
from meshflock.core.workers.local import Processes
from meshflock.core.workers.seam import Failure, Workers

_ATTEMPTS = 4
_TASKS_A_CORE = 2  # so that no core waits for the network
_RECOUNT_S = _CONNECT_S = 5.0


@functools.cache
def _code_digest() -> str:
    files = sorted(Path(meshflock.__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


@functools.cache
def _local_worker() -> Processes:
    return Processes(1)


@functools.lru_cache(1)
def _fetched(job: Any) -> bytes:
    return bytes(ray.get(job))


def _on_node(code_digest: str, boxed_job: list[Any], task: bytes, limit_s: float | None) -> bytes:
    """The job's reference is in a list, or Ray would unpack the job anew for each task."""
    if code_digest != _code_digest():
        raise BackendError(f"{socket.gethostname()} has another version of meshflock")
    ((_, outcome),) = _local_worker().run(_fetched(*boxed_job), [task], limit_s)
    return outcome


def _require_listening(address: str) -> None:
    """Ray would try a wrong address for minutes, and for `local` would start a cluster that is open to the network."""
    try:
        parts = urlsplit(f"//{address}")
        if not (parts.hostname and parts.port):
            raise ValueError
        socket.create_connection((parts.hostname, parts.port), _CONNECT_S).close()
    except ValueError:
        raise InputError(f"{address!r} is no address of a Ray cluster. Give its head's HOST:PORT, or auto.") from None
    except OSError as error:
        raise InputError(f"no Ray cluster answers at {address}: {error}. Start one, or leave --address out.") from None


class Cluster(Workers):
    def __init__(self, address: str, most: int | None = None) -> None:
        """Runs at most `most` tasks at once; by default, as many as there are cores, on nodes that come and go."""
        if address != "auto":
            _require_listening(address)
        os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        except (ConnectionError, RuntimeError) as error:
            raise InputError(
                f"cannot join the Ray cluster at {address}: {error}. Run this on a node, with its Ray and token."
            ) from None
        self._held = contextlib.ExitStack()
        self._held.enter_context(contextlib.redirect_stdout(sys.stderr))  # Ray prints its news of nodes.
        self._held.callback(ray.shutdown)
        self._most, self._room, self._counted_at = most, 0, -_RECOUNT_S
        self._remote = ray.remote(num_cpus=1, max_retries=0)(_on_node)

    def run(self, job: bytes, tasks: Iterable[bytes], limit_s: float | None) -> Iterator[tuple[int, bytes]]:
        waiting, shared = enumerate(tasks), [ray.put(job)]
        sent: dict[Any, tuple[int, bytes, int]] = {}

        def send(place: int, task: bytes, attempt: int = 1) -> None:
            sent[self._remote.remote(_code_digest(), shared, task, limit_s)] = place, task, attempt

        while True:
            for order in itertools.islice(waiting, max(self._capacity() - len(sent), 0)):
                send(*order)
            if not sent:
                return
            for reference in ray.wait(list(sent), timeout=_RECOUNT_S)[0]:
                place, task, attempt = sent.pop(reference)
                try:
                    yield place, ray.get(reference)
                except RayTaskError as error:
                    raise BackendError(
                        f"a node cannot work for us: {error.cause}. Install this meshflock on every node."
                    ) from None
                except RayError as error:
                    if attempt < _ATTEMPTS:
                        send(place, task, attempt + 1)
                    else:
                        yield place, pickle.dumps(Failure("crashed", f"Ray lost it {attempt} times", str(error)))

    def _capacity(self) -> int:
        if time.monotonic() > self._counted_at + _RECOUNT_S:
            self._room = self._most or _TASKS_A_CORE * max(int(ray.cluster_resources().get("CPU", 0)), 1)
            self._counted_at = time.monotonic()
        return self._room

    def close(self) -> None:
        self._held.close()
