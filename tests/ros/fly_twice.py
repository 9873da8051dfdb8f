"""Flies a scenario twice in one process, into `first` and `second`, and checks that the process is left as it was."""

import os
import signal
import sys

import psutil

from meshflock.scenario.load import load_scenario
from meshflock.sim.mission import run

signal.signal(signal.SIGINT, signal.default_int_handler)  # A job in the background starts with it ignored.
environment = dict(os.environ)
for out in "first", "second":
    names = set()

    def note_children(_, names=names):
        names.update(child.cmdline()[-2] for child in psutil.Process().children())

    run(load_scenario(sys.argv[1]), backend="ros", out=out, keep_received=True, progress=note_children)
    print(*sorted(names))
    assert not psutil.Process().children()
    assert not psutil.Process().net_connections("udp")
    assert dict(os.environ) == environment

try:
    signal.raise_signal(signal.SIGINT)
except KeyboardInterrupt:
    print("interruptible")
