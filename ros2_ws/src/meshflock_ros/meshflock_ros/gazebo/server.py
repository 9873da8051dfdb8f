"""Starts, asks, watches and ends the Gazebo server and its GUI."""

import contextlib
import os
import re
import select
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from typing import IO

from meshflock.core.errors import BackendError, InputError
from meshflock.core.processes import how_it_ended, start_tied
from meshflock_ros.gazebo import wire

_OWN_NETWORK = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
_GZ_SIM = ["gz", "sim", "--force-version", "8"]
_LOOK_EVERY_S = 0.2
_QUOTED = 1500
_LOG_BYTES = 1_000_000
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
# Gazebo logs a plug-in that it cannot load or that raises, and runs on without it.
_PLUGIN_FAILURE = re.compile(
    r"\[Err\] (\[PythonSystemLoader|\[Physics\.cc.*plugin|.*(python-system-loader|physics)-system)"
)


def _said(log: IO[bytes]) -> str:
    start = max(os.fstat(log.fileno()).st_size - _LOG_BYTES, 0)
    return _COLOUR.sub("", os.pread(log.fileno(), _LOG_BYTES, start).decode(errors="replace")).strip()


def _last_words(log: IO[bytes]) -> str:
    return f" It said:\n{said[-_QUOTED:]}" if (said := _said(log)) else ""


class Server:
    """Every method raises BackendError if Gazebo has died, lost a plug-in, or is silent for too long."""

    def __init__(
        self, process: subprocess.Popen[bytes], connection: socket.socket, log: IO[bytes], timeout_s: float
    ) -> None:
        self._process, self._connection, self._log, self._timeout_s = process, connection, log, timeout_s
        self._answered = False
        connection.settimeout(timeout_s)

    def tell(self, kind: wire.Kind, *parts: bytes) -> None:
        with self._explained():
            wire.send(self._connection, kind, *parts)

    def ask(self, kind: wire.Kind, *parts: bytes) -> list[bytes]:
        with self._explained():
            wire.send(self._connection, kind, *parts)
            while True:
                self._await_message()
                kind, answer = wire.receive(self._connection)
                if kind == wire.Kind.ANSWER:
                    self._answered = True
                    return answer

    def require_alive(self) -> None:
        if (status := self._process.poll()) is not None:
            how = how_it_ended(status)
            raise BackendError(f"Gazebo {how}{'' if self._answered else ' as it started'}.{_last_words(self._log)}")

    def _await_message(self) -> None:
        deadline = time.monotonic() + self._timeout_s
        while not select.select([self._connection], [], [], _LOOK_EVERY_S)[0]:
            self.require_alive()
            if failure := _PLUGIN_FAILURE.search(said := _said(self._log)):
                raise BackendError(f"a Gazebo plug-in failed. Gazebo said:\n{said[failure.start() :][:_QUOTED]}")
            if time.monotonic() > deadline:
                raise TimeoutError

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except TimeoutError:
            raise BackendError(
                f"Gazebo did not {'answer' if self._answered else 'start'} within {self._timeout_s:g} s. "
                f"On a slow machine, raise MESHFLOCK_ROS_TIMEOUT_S.{_last_words(self._log)}"
            ) from None
        except ConnectionError:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(self._timeout_s)
            self.require_alive()
            raise BackendError(f"Gazebo's plug-ins closed their socket.{_last_words(self._log)}") from None


@contextlib.contextmanager
def _running(
    command: Sequence[str], environment: dict[str, str], log: IO[bytes], *keep: int
) -> Iterator[subprocess.Popen[bytes]]:
    process = start_tied(command, log, environment, keep)
    try:
        yield process
    finally:
        process.kill()  # It has nothing to save, and heeds no gentler signal while it waits in lock step.
        process.wait()


def _report_gui(window: subprocess.Popen[bytes], log: IO[bytes]) -> None:
    if window.poll():
        print(f"Gazebo's GUI failed, and the run went on without it.{_last_words(log)}", file=sys.stderr)


def _own_network(environment: dict[str, str]) -> list[str]:
    """Some systems, such as Ubuntu 24.04 and most containers, allow a user none."""
    refused = subprocess.run([*_OWN_NETWORK, "true"], env=environment, capture_output=True).returncode
    return [] if refused else _OWN_NETWORK


@contextlib.contextmanager
def open_server(
    world: str, environment: dict[str, str], isolated: bool, gui: bool, timeout_s: float
) -> Iterator[Server]:
    """Runs this SDF text, in a network namespace of its own if `isolated`, and gives it once its plug-ins answer."""
    if gui and not (environment.get("DISPLAY") or environment.get("WAYLAND_DISPLAY")):
        raise InputError(
            "Gazebo's GUI needs a display, and DISPLAY is not set. Run on a desktop, or leave the GUI out."
        )
    with contextlib.ExitStack() as stack:
        log, gui_log = (stack.enter_context(tempfile.TemporaryFile()) for _ in range(2))
        ours, theirs = map(stack.enter_context, socket.socketpair())
        network = _own_network(environment) if isolated else []
        with tempfile.NamedTemporaryFile(prefix="meshflock-", suffix=".sdf") as file:
            file.write(world.encode())
            file.flush()
            command = [*network, *_GZ_SIM, "-s", "-r", "-v", "1", file.name]
            with theirs:
                variables = environment | {wire.SOCKET_VARIABLE: str(theirs.fileno())}
                process = stack.enter_context(_running(command, variables, log, theirs.fileno()))
            server = Server(process, ours, log, timeout_s)
            server.ask(wire.Kind.READY)
        if gui:
            join = ["nsenter", f"--target={process.pid}", "--user", "--net", "--preserve-credentials"]
            command = [*(join if network else []), *_GZ_SIM, "-g"]
            stack.callback(_report_gui, stack.enter_context(_running(command, environment, gui_log)), gui_log)
        yield server
