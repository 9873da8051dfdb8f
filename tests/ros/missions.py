"""Scenarios for the ROS tests, and real runs of them in processes of their own."""

import json
import os
import random
import re
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import yaml

from waiting import PATIENCE_S, wait_for

MESHFLOCK = Path(sys.executable).with_name("meshflock")
"""For anything that must happen. Numba may have to compile first."""

IDS = ["1", "a-b", "a_b", "é", "5", "6"]


def write_scenario(folder, file_bytes=30_000, **sections):
    """A chain of UAVs that spreads two files, and that a strike cuts in two."""
    folder.mkdir(exist_ok=True)
    for seed, name in enumerate(("north.bin", "south.bin")):
        (folder / name).write_bytes(random.Random(seed).randbytes(file_bytes))
    scenario = {
        "seed": 7,
        "swarm": {"formation": {"positions": {name: [70.1 * k, k / 3, 30] for k, name in enumerate(IDS)}}},
        "radio": {"range_m": 100, "loss": 0.05},
        "disseminate": {"files": [{"path": "north.bin", "holder": "1"}, {"path": "south.bin", "holder": "6"}]},
        "damage": [{"at_s": 2, "lost": ["é"]}],
    }
    path = folder / "mission.yaml"
    path.write_text(yaml.safe_dump(scenario | sections, sort_keys=False))
    return path


def write_endless_scenario(folder):
    return write_scenario(folder, damage=[{"at_s": 2, "lost": ["é"]}, {"at_s": 20_000, "lost": ["1"]}])


def outcome(out):
    summary = json.loads((out / "summary.json").read_text())
    del summary["backend"], summary["wall_s"]
    received = {path.relative_to(out): path.read_bytes() for path in out.glob("received/*/*")}
    return summary, (out / "tracks.csv").read_text(), received


def running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Run:
    """A command in a process group of its own, as in a terminal, with nothing activated or sourced."""

    def __init__(self, command, folder, variables):
        folder.mkdir(exist_ok=True)
        self.out, self._stdout, self._stderr = folder / "out", folder / "stdout", folder / "stderr"
        bare = {"HOME": str(folder), "PATH": f"{os.defpath}:/usr/sbin:/sbin"}
        with self._stdout.open("w") as stdout, self._stderr.open("w") as stderr:
            self.process = psutil.Popen(
                command,
                cwd=folder,
                env=bare | variables,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )

    @property
    def stdout(self):
        return self._stdout.read_text()

    @property
    def stderr(self):
        return self._stderr.read_text()

    def until(self, condition):
        def met():
            was_running, value = running(self.process), condition()
            assert value or was_running, self.stderr
            return value

        return wait_for(met, every_s=0.01)

    def domain(self):
        """The domain id and the namespace that the run announces."""
        found = self.until(lambda: re.search(r"ROS_DOMAIN_ID=(\d+),.* topics under (\S+)\n", self.stderr))
        return int(found[1]), found[2]

    def child(self, name):
        return self.until(lambda: next((each for each in self.process.children() if name in each.cmdline()), None))

    def until_flying(self):
        """Wait until a UAV has decoded a file, which takes every process. Returns the children."""
        self.until(lambda: any(self.out.glob("received/*/*")))
        return [self.child("swarm_0"), self.child("ground")]

    def wait(self):
        return self.process.wait(PATIENCE_S)

    def kill(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.wait()
