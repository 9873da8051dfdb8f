"""Runs as the first process of new network and process namespaces: starts a Ray cluster, and works on it.

Ray listens on every interface, and asks the routing table for the way to a public address. Here loopback is the only
interface, and all of Ray ends with this process. The second node has its own name, and cannot see the user's folder.
"""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np

from experiments.sweep.sweeping import COMMAND, lines, wait_until
from meshflock.core.bundled import MODELS
from meshflock.core.workers.choice import open_workers
from meshflock.training.dissemination.cases import paper_case
from meshflock.training.dissemination.curriculum import Batch
from meshflock.training.dissemination.rollouts import fly
from meshflock.training.healing import meta

HEAD, SECOND = "10.0.0.1", "10.0.0.2"
ADDRESS = f"{HEAD}:6379"
START = [sys.executable, "-m", "ray.scripts.scripts", "start", "--num-cpus=1", "--object-store-memory=80000000"]
START += ["--disable-usage-stats"]


def sweep_and_kill_the_second_node(user, site):
    hidden = 'hostname second && mount -t tmpfs none "$0" && exec "$@"'
    apart = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "--uts", "sh", "-c", hidden, user]
    command = [*COMMAND, user / "sweep.yaml", "--out", user / "ray", "--address", ADDRESS, "--json"]
    sweep = subprocess.Popen(command, stdout=subprocess.PIPE)
    wait_until(lambda: lines(site / "notes"), sweep)
    node = subprocess.Popen([*apart, *START, f"--address={ADDRESS}", f"--node-ip-address={SECOND}", "--block"])
    wait_until(lambda: sum(line.startswith("second") for line in lines(site / "notes")) == 3, node)
    node.kill()
    node.wait()
    (site / "gate").unlink()
    assert json.loads(sweep.communicate()[0])["ok"]


def train(folder):
    batches = [Batch([paper_case("test", number, 6, 2)], "bundle", 3.0) for number in range(3)]
    model, libraries = (MODELS / "gnn" / "gnn.onnx").read_bytes(), []
    meta.BANDS, meta.SHARED_COUNTS, meta.exported_network = (8,), (4, 12), bytes
    meta.write_library = lambda out, network, bands, starts, untrained: libraries.append(starts)
    with open_workers(address=ADDRESS) as cluster:
        np.testing.assert_equal(*(fly(batches, model, False, True, workers) for workers in (cluster, None)))
        for name, workers in ("there", cluster), ("here", None):
            meta.train(folder / name, 2, batch=2, workers=workers)
    np.testing.assert_equal(*libraries)


def main(user, site, scratch):
    assert os.getpid() == 1, "this must run in namespaces of its own"
    script = f"link set lo up\naddress add {HEAD}/32 dev lo\naddress add {SECOND}/32 dev lo\n"
    subprocess.run(["ip", "-batch", "-"], input=script, text=True, check=True)
    assert subprocess.check_output(["ip", "route"]) == b""
    socket.sethostname("head")
    head = ["--head", f"--node-ip-address={HEAD}", "--include-dashboard=false", f"--temp-dir={scratch}"]
    subprocess.run([*START, *head], check=True)
    sweep_and_kill_the_second_node(user, site)
    train(user)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
