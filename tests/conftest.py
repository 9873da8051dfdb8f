"""Fixtures that tests of several packages share."""

import shutil
import sys

import pytest

from meshflock.core import plugins


def _forget():
    for cached in plugins._installed, plugins._point, plugins.is_added:
        cached.cache_clear()


@pytest.fixture
def install(tmp_path, monkeypatch):
    """`install(group, source, mine="thing")` adds the package `outsider`, whose one module is this text or file."""
    packages = []

    def install(group, source, package="outsider", **entries):
        folder = tmp_path / "site" / package
        (info := folder / f"{package}-0.3.dist-info").mkdir(parents=True)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 0.3\n")
        lines = "".join(f"{name} = {package}:{entry}\n" for name, entry in entries.items())
        (info / "entry_points.txt").write_text(f"[meshflock.{group}]\n{lines}")
        module = folder / f"{package}.py"
        module.write_text(source) if isinstance(source, str) else shutil.copy(source, module)
        monkeypatch.syspath_prepend(folder)
        packages.append(package)
        _forget()

    yield install
    for package in packages:
        sys.modules.pop(package, None)
    _forget()
