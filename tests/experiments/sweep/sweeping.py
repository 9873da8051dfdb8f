"""What the tests of sweeps share: a package of planners that misbehave on request, and ways to read results."""

import csv
import os
import sys

from waiting import wait_for

COMMAND = [sys.executable, "-m", "meshflock", "sweep"]
TIMES = "wall_s", "planning_s", "machine"

_PLANNERS = """
import os, pathlib, signal, time
from meshflock.healing import direct

def raises(problem):
    raise RuntimeError("=<b>no</b>")

def hangs(problem):
    time.sleep(3600)

def kills(problem):
    os.kill(os.getpid(), signal.SIGKILL)

def holds(problem):
    print("noise")
    return problem.positions

def gated(problem):
    "Notes each call, and once this machine has made enough, waits for the gate to go."
    notes, gate = (pathlib.Path(__file__).with_name(name) for name in ("notes", "gate"))
    with notes.open("a") as file:
        print(os.uname().nodename, problem.positions.sum(), file=file)
    while gate.exists() and notes.read_text().split().count(os.uname().nodename) > GATE_AFTER:
        time.sleep(0.02)
    return direct.plan(problem)
"""


def install_planners(folder, gate_after=0):
    """Returns the environment in which they are installed."""
    info = folder / "moods-1.0.dist-info"
    info.mkdir(parents=True)
    (folder / "moods.py").write_text(_PLANNERS.replace("GATE_AFTER", str(gate_after)))
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: moods\nVersion: 1.0\n")
    points = "".join(f"{name} = moods:{name}\n" for name in ("raises", "hangs", "kills", "holds", "gated"))
    (info / "entry_points.txt").write_text(f"[meshflock.healing_planners]\n{points}")
    return os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))}


def written(folder, text, name="sweep.yaml"):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text)
    return folder / name


def line_of(count, spacing_m=100):
    return "id,x,y,z\n" + "".join(f"{k},{k * spacing_m},0,30\n" for k in range(count))


def rows(out, name="cases.csv"):
    with (out / name).open(newline="") as file:
        return list(csv.DictReader(file))


def results(out):
    """Without what may differ from run to run."""
    return [{key: value for key, value in row.items() if key not in TIMES} for row in rows(out)]


def lines(path):
    return path.read_text().splitlines() if path.exists() else []


def wait_until(condition, process):
    wait_for(lambda: condition() or process.poll() is not None)
    assert condition(), "the process ended first"
