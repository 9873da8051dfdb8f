"""One machine's bundle, opened."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from meshflock.core import plugins
from meshflock.core.errors import InputError
from meshflock.core.pieces import digest_of
from meshflock.deploy.programs.manifest import KEYS, MISSION, SCENARIO, STATE, Manifest
from meshflock.deploy.security.keys import Keys
from meshflock.scenario.load import load_scenario
from meshflock.scenario.scenario import Scenario
from meshflock.scenario.settings import Settings

_OWN_SECTIONS = "link.", "px4.vehicles."


@dataclass(frozen=True)
class Bundle:
    folder: Path
    manifest: Manifest
    scenario: Scenario
    keys: Keys
    digest: bytes
    """Of all that must be the same on every machine."""

    @classmethod
    def open(cls, folder: Path, overrides: Sequence[str] = ()) -> "Bundle":
        """`overrides` set keys that are one machine's own, such as `link.interface=wlan1`. Raises InputError."""
        manifest, keys = Manifest.of(folder), Keys.load(folder / KEYS)
        if keys.node != manifest.node:
            raise InputError(f"{folder / KEYS} belongs to another machine. Copy this machine's bundle again, whole.")
        for override in overrides:
            if not override.startswith(_OWN_SECTIONS):
                raise InputError(
                    f"--set {override}: one machine may differ from the others only in link and px4.vehicles. "
                    "Change the scenario, and make the bundles again."
                )
        scenario = load_scenario(folder / SCENARIO, None, overrides)
        return cls(folder, manifest, scenario, keys, _digest(folder, manifest, scenario.settings))

    @property
    def node(self) -> int:
        return self.manifest.node

    @property
    def state(self) -> Path:
        return self.folder / STATE


def _digest(folder: Path, manifest: Manifest, settings: Settings) -> bytes:
    """The versions are in it, since two releases of a method may derive different plans."""
    methods = (
        plugins.described("policies", settings.disseminate.method),
        plugins.described("healing_planners", settings.heal.method),
    )
    whole = hashlib.sha256(repr((version("meshflock"), *methods, manifest.drill, manifest.autopilot)).encode())
    for path in sorted((folder / MISSION).rglob("[!.]*")):
        if path.is_file() and "__pycache__" not in path.parts:
            whole.update(digest_of(path))
    return whole.digest()
