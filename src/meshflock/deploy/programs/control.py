"""How the operator's commands reach a running program: a Unix socket in its bundle, open to its owner alone."""

import contextlib
import json
import os
import socket
import socketserver
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from meshflock.core.errors import BackendError, InputError
from meshflock.deploy.programs.manifest import STATE, Manifest

Status = dict[str, Any]
Serve = Callable[[Callable[[list[str]], Status]], None]
"""Answers the waiting requests with a function of their words, and never blocks."""
_PATIENCE_S = 10.0
_LONGEST_REQUEST = 4096


@contextlib.contextmanager
def _address(bundle: Path) -> Iterator[str]:
    """By way of a descriptor, since a socket's path may have only 107 bytes."""
    descriptor = os.open(bundle / STATE, os.O_PATH)
    try:
        yield f"/proc/self/fd/{descriptor}/control"
    finally:
        os.close(descriptor)


def ask(bundle: Path, *words: str, patience_s: float = _PATIENCE_S) -> Status:
    """Give the bundle's program a command, or none, and get its status.

    Raises InputError if the command is refused, and BackendError if the program does not answer.
    """
    try:
        with _address(bundle) as address, socket.socket(socket.AF_UNIX) as line:
            line.settimeout(patience_s)
            line.connect(address)
            line.sendall(json.dumps(words).encode() + b"\n")
            with line.makefile("rb") as lines:
                answer: Status = json.loads(lines.readline())
    except PermissionError:
        raise InputError(f"{bundle} belongs to another user. Run this as its owner.") from None
    except TimeoutError:
        raise BackendError(f"the program of {bundle} is running, but has not answered for {patience_s:g} s.") from None
    except (OSError, ValueError):
        program = Manifest.of(bundle).program
        raise BackendError(f"no program answers for {bundle}. Start it: meshflock {program} {bundle}") from None
    if "refused" in answer:
        raise InputError(answer["refused"])
    return answer


@contextlib.contextmanager
def listening(bundle: Path) -> Iterator[Serve]:
    waiting: SimpleQueue[tuple[list[str], Future[Status]]] = SimpleQueue()

    class Handler(socketserver.StreamRequestHandler):
        timeout = _PATIENCE_S

        def handle(self) -> None:
            with contextlib.suppress(OSError, ValueError, TypeError):
                words, answer = [*map(str, json.loads(self.rfile.readline(_LONGEST_REQUEST)))], Future[Status]()
                waiting.put((words, answer))
                self.wfile.write(json.dumps(answer.result()).encode() + b"\n")

    def serve(answer_to: Callable[[list[str]], Status]) -> None:
        while not waiting.empty():
            words, answer = waiting.get()
            try:
                answer.set_result(answer_to(words))
            except InputError as refusal:
                answer.set_result({"refused": str(refusal)})

    with _address(bundle) as address:
        Path(address).unlink(missing_ok=True)
        with socketserver.ThreadingUnixStreamServer(address, Handler) as server:
            server.daemon_threads = True
            Path(address).chmod(0o600)
            threading.Thread(target=server.serve_forever, daemon=True).start()
            try:
                yield serve
            finally:
                server.shutdown()
