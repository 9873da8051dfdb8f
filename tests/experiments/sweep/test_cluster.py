import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from experiments.sweep.sweeping import COMMAND, install_planners, line_of, lines, results, rows, written
from meshflock.core.errors import InputError
from meshflock.core.workers.choice import open_workers
from needs import lacking, need_module

APART = ["unshare", "--map-root-user", "--net", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"]


def test_a_cluster_that_loses_a_node_midway_gives_the_results_of_local_workers(tmp_path):
    for module in "ray", "pyarrow", "torch":
        need_module(module)
    if not (shutil.which("unshare") and shutil.which("ip")):
        lacking("unshare and ip are not installed")
    tried = subprocess.run([*APART, "true"], capture_output=True, text=True)
    if tried.returncode:
        lacking(f"no namespace can be made here: {tried.stderr}")
    user, site = tmp_path / "user", tmp_path / "site"
    environment = install_planners(site, gate_after=2) | {"RAY_USAGE_STATS_ENABLED": "0", "HOME": str(tmp_path)}
    environment |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
    written(user, line_of(30), "line.csv")
    file = written(user, "heal: {formation: line.csv, lost_percent: 30}\nmethods: [gated]\nseeds: 12\nmetrics: [steps]")
    (site / "gate").touch()

    with tempfile.TemporaryDirectory() as scratch:  # A socket's path must be short.
        program = [sys.executable, "-m", "experiments.sweep.on_two_nodes", user, site, scratch]
        subprocess.run(
            [*APART, *program],
            cwd=Path(__file__).parents[2],
            env=environment | {"TMPDIR": scratch},
            check=True,
            timeout=600,
        )
    assert [row["machine"] for row in rows(user / "ray")].count("second") == 2
    assert len(lines(user / "ray" / "journal.jsonl")) == 12
    assert len(lines(site / "notes")) == 12 + 1

    subprocess.run([*COMMAND, file, "--out", user / "local", "--workers=2"], env=environment, check=True)
    assert results(user / "ray") == results(user / "local")
    assert len({row["total_m"] for row in rows(user / "local")}) > 6


def test_a_wrong_address_is_refused_before_ray_can_start_a_cluster_of_its_own(monkeypatch):
    monkeypatch.setattr(pytest.importorskip("ray"), "init", None)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        silent = f"127.0.0.1:{closed.getsockname()[1]}"
        for address, message in ("local", "HOST:PORT"), ("", "HOST:PORT"), (silent, "no Ray cluster answers"):
            with pytest.raises(InputError, match=message):
                open_workers(address=address)
