"""Starts, asks, watches and ends the Gazebo server and its GUI."""

import contextlib
import re
import select
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from meshflock.core.errors import BackendError
from meshflock_ros.gazebo import wire

_TIED_TO_PARENT = ["setpriv", "--pdeathsig", "KILL"]
_OWN_NETWORK = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
_GZ_SIM = ["gz", "sim", "--force-version", "8"]
_LOOK_EVERY_S = 0.2
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
# Gazebo logs a plug-in that it cannot load or that raises, and runs on without it.
_PLUGIN_FAILURE = re.compile(
    r"\[Err\] (\[PythonSystemLoader|\[Physics\.cc.*plugin|.*(python-system-loader|physics)-system)"
)


class Server:
    """Every method raises BackendError if Gazebo has died, lost a plug-in, or is silent for too long."""

    def __init__(
        self, process: subprocess.Popen[bytes], connection: socket.socket, log: Path, timeout_s: float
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
            how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
            raise BackendError(f"Gazebo {how}{'' if self._answered else ' as it started'}.{self._last_words()}")

    def _await_message(self) -> None:
        deadline = time.monotonic() + self._timeout_s
        while not select.select([self._connection], [], [], _LOOK_EVERY_S)[0]:
            self.require_alive()
            if failure := _PLUGIN_FAILURE.search(said := self._said()):
                raise BackendError(f"a Gazebo plug-in failed. Gazebo said:\n{said[failure.start() :][:1500].strip()}")
            if time.monotonic() > deadline:
                raise TimeoutError

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except TimeoutError:
            raise BackendError(
                f"Gazebo did not {'answer' if self._answered else 'start'} within {self._timeout_s:g} s. "
                f"On a slow machine, raise MESHFLOCK_ROS_TIMEOUT_S.{self._last_words()}"
            ) from None
        except ConnectionError:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(self._timeout_s)
            self.require_alive()
            raise BackendError(f"Gazebo's plug-ins closed their socket.{self._last_words()}") from None

    def _said(self) -> str:
        return _COLOUR.sub("", self._log.read_text(errors="replace"))

    def _last_words(self) -> str:
        said = self._said().strip()[-1500:]
        return f" It said:\n{said}" if said else ""


@contextlib.contextmanager
def _running(
    command: Sequence[str], environment: dict[str, str], log: Path, *keep: int
) -> Iterator[subprocess.Popen[bytes]]:
    with log.open("wb") as file:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=file,
            stderr=file,
            env=environment,
            pass_fds=keep,
            # A terminal's Ctrl-C is for the caller alone.
            start_new_session=True,
        )
    try:
        yield process
    finally:
        process.kill()  # It has nothing to save, and heeds no gentler signal while it waits in lock step.
        process.wait()


def _own_network(environment: dict[str, str]) -> list[str]:
    if subprocess.run([*_OWN_NETWORK, "true"], env=environment, capture_output=True).returncode == 0:
        return _OWN_NETWORK
    print("This system allows Gazebo no network namespace; see 'Network' in docs/gazebo.md.", file=sys.stderr)
    return []


@contextlib.contextmanager
def open_server(
    world: str, environment: dict[str, str], isolated: bool, gui: bool, timeout_s: float
) -> Iterator[Server]:
    """Runs this SDF text, in a network namespace of its own if `isolated`, and gives it once its plug-ins answer."""
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="meshflock-gazebo-")))
        (folder / "world.sdf").write_text(world, encoding="utf-8")
        ours, theirs = map(stack.enter_context, socket.socketpair())
        network = _own_network(environment) if isolated else []
        command = [*network, *_TIED_TO_PARENT, *_GZ_SIM, "-s", "-r", "-v", "1", str(folder / "world.sdf")]
        with theirs:
            variables = environment | {wire.SOCKET_VARIABLE: str(theirs.fileno())}
            process = stack.enter_context(_running(command, variables, folder / "server.log", theirs.fileno()))
        server = Server(process, ours, folder / "server.log", timeout_s)
        server.ask(wire.Kind.READY)
        if gui:
            join = (
                ["nsenter", f"--target={process.pid}", "--user", "--net", "--preserve-credentials"] if network else []
            )
            stack.enter_context(_running([*join, *_TIED_TO_PARENT, *_GZ_SIM, "-g"], environment, folder / "gui.log"))
        yield server
