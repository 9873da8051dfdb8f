"""Deployed programs in processes of their own, started as a user starts them."""

import contextlib
import subprocess
import sys
import time
from pathlib import Path

from meshflock.core.errors import BackendError
from meshflock.core.processes import die_with_parent
from meshflock.deploy.programs.bundle import Bundle
from meshflock.deploy.programs.control import ask
from meshflock.deploy.programs.manifest import Manifest
from meshflock.deploy.rehearsal.warm_up import warm_up

MESHFLOCK = Path(sys.executable).with_name("meshflock")
PATIENCE_S = 150
"""For anything that must happen."""


def inbox_of(bundle):
    return {path.name: path.read_bytes() for path in (bundle / "inbox").iterdir()}


class Crew:
    def __init__(self, bundles, prefix=lambda node: []):
        """`prefix` gives the start of each node's command."""
        self.bundles, self._prefix, self.processes = bundles, prefix, {}
        self.station = next(node for node, bundle in enumerate(bundles) if bundle.name == "station")

    def __enter__(self):
        warm_up(Bundle.open(self.bundles[0]).scenario.settings)  # Once, or each program would compile at the same time.
        return self

    def __exit__(self, *_):
        for node in list(self.processes):
            self.kill(node)

    def start(self, *nodes):
        for node in nodes or range(len(self.bundles)):
            bundle = self.bundles[node]
            with self._output(node).open("ab") as output:
                self.processes[node] = subprocess.Popen(
                    [*self._prefix(node), MESHFLOCK, Manifest.of(bundle).program, bundle],
                    stdout=output,
                    stderr=output,
                    preexec_fn=die_with_parent,
                )

    def kill(self, node):
        self.processes[node].kill()
        self.processes.pop(node).wait()

    def end(self, node):
        self.processes[node].terminate()
        return self.processes.pop(node).wait(PATIENCE_S)

    def ask(self, *words):
        """The station, once it is running."""
        return self.until(lambda status: status if not words else ask(self.bundles[self.station], *words))

    def until(self, condition):
        """The first true value of `condition`, which is given the station's status."""
        deadline, status = time.monotonic() + PATIENCE_S, None
        while True:
            with contextlib.suppress(BackendError):
                if value := condition(status := ask(self.bundles[self.station])):
                    return value
            for node, process in self.processes.items():
                assert process.poll() is None, self._output(node).read_text()
            assert time.monotonic() < deadline, status
            time.sleep(0.1)

    def fly(self):
        self.until(lambda status: not status["unfit"])
        self.ask("start")
        self.until(lambda status: status["stage"] == "flying" and status["time"] > status["epoch"])

    def _output(self, node):
        return self.bundles[node].with_name(f"output-{node}.txt")
