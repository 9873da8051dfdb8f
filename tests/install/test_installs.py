"""The base install, made as a user makes it. It fetches its libraries, so it needs pip to reach a registry."""

import json
import os
import shlex
import subprocess
import venv
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
LEFT_OUT = "torch", "rclpy", "gz", "ray", "pyarrow", "pymavlink"
OPEN_THE_WEIGHTS = """
from meshflock.dissemination.gnn import SHIPPED, read_trained
from meshflock.healing.addiff.planner import AdDiffGT
assert [read_trained(path)[0] for path in SHIPPED.values()] == ["gnn", "gnn-paper"]
assert AdDiffGT().library.start(50).any()
"""


class Install:
    def __init__(self, folder):
        venv.create(folder / "venv", symlinks=True, with_pip=True)
        self.folder, self.python = folder, folder / "venv" / "bin" / "python"
        self.variables = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        self.variables["PATH"] = f"{self.python.parent}:{os.environ['PATH']}"
        # Away from the code, the compiled loops outlive a reinstall.
        self.variables["NUMBA_CACHE_DIR"] = str(folder / "compiled")

    def run(self, *command, status=0):
        done = subprocess.run(command, cwd=self.folder, env=self.variables, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stderr if status else done.stdout

    def flies_the_demo(self, out):
        assert f"{out}/report.html" in self.run("meshflock", "demo", "--out", out)
        summary = json.loads((self.folder / out / "summary.json").read_text())
        assert summary["ok"]
        assert summary["scenario"]["disseminate"]["files"][0]["path"].startswith(str(self.folder / "venv"))
        self.run("python", "-c", OPEN_THE_WEIGHTS)

    def cure(self, *command, status=2):
        """The command that the refusal of this one gives."""
        cure = shlex.split(self.run(*command, status=status).rpartition("Run: ")[2])
        assert (Path(cure[0]).parent, *cure[1:4]) == (self.python.parent, "-m", "pip", "install")
        return cure


def test_a_wheel_and_an_install_from_git_work_outside_the_checkout(tmp_path):
    """One test, so that the libraries are installed and the loops compiled once."""
    install = Install(tmp_path)
    install.run("pip", "wheel", "--no-deps", CHECKOUT)
    install.run("pip", "install", "--no-compile", *tmp_path.glob("*.whl"))
    install.run("python", "-c", f"import importlib.util as u; assert not any(map(u.find_spec, {LEFT_OUT}))")

    (package,) = tmp_path.glob("venv/lib/*/site-packages/meshflock")
    assert (package / "py.typed").exists()
    assert any(package.parent.glob("meshflock-*.dist-info/licenses/LICENSE"))
    for file in (file for folder in ("config", "models", "worlds") for file in (CHECKOUT / folder).rglob("*.*")):
        assert (package / file.relative_to(CHECKOUT)).read_bytes() == file.read_bytes()
    install.flies_the_demo("from-the-wheel")

    sweep, healing = package / "config" / "sweeps" / "relay.yaml", package / "config" / "papers" / "healing.yaml"
    own_model = CHECKOUT / "examples" / "own_model"
    drill = package / "config" / "field" / "drill.yaml"
    install.run("meshflock", "deploy", drill, "--out", "bundles", "--set", "link.interface=lo")
    for library, *command in [
        ("torch", "train", "dissemination", "--out", "trained"),
        ("torch", "train", "healing"),
        ("torch", "run", healing),
        ("torch", "relay", own_model / "devices.csv", "--task", own_model / "task.py"),
        ("pyarrow", "sweep", sweep),
        ("pymavlink", "uav", "bundles/uav-1"),
    ]:
        assert any(each.startswith(library) for each in install.cure("meshflock", *command)[4:])
    assert "make full" in install.run("meshflock", "run", healing.with_stem("relay"), "--backend", "gazebo", status=2)

    install.run("pip", "uninstall", "--yes", "meshflock")
    install.run("pip", "install", "--no-compile", f"git+{CHECKOUT.as_uri()}")
    install.flies_the_demo("from-git")

    needing = "from meshflock.core.extras import require_extra; require_extra('px4', 'flying', 'pymavlink', 'serial')"
    install.run(*install.cure("python", "-c", needing, status=1), "--no-compile")
    install.run("python", "-c", needing)
