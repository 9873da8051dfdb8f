"""Turns a scenario into one folder for each machine."""

import json
import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from meshflock.agents.briefing import Briefing
from meshflock.agents.weights import weights_in_use
from meshflock.deploy.programs.manifest import (
    INBOX,
    KEYS,
    MANIFEST,
    MISSION,
    OUTBOX,
    SCENARIO,
    STATE,
    Manifest,
    Program,
)
from meshflock.deploy.programs.unit import unit_of
from meshflock.deploy.security.keys import Entropy, issue
from meshflock.results.received import folder_name
from meshflock.scenario.load import as_json
from meshflock.scenario.scenario import Scenario

_MISSION_ID_BYTES = 16


def machines(scenario: Scenario) -> list[tuple[Program, str]]:
    """The program and the id of each node."""
    vehicles: list[tuple[Program, str]] = [("uav", name) for name in scenario.vehicle_ids]
    devices: list[tuple[Program, str]] = [("device", name) for name in scenario.devices.ids] if scenario.devices else []
    return [*vehicles, ("station", "station"), *devices]


def write_bundles(
    scenario: Scenario,
    out: Path,
    *,
    drill: bool = False,
    autopilot: bool = True,
    radio_port: int | None = None,
    entropy: Entropy = os.urandom,
) -> list[Path]:
    """With new keys. Returns the folders by node. None holds the scenario's damage, faults or files."""
    written, carried = _mission(scenario)
    nodes, folders = machines(scenario), []
    keys = issue(len(nodes), Briefing.of(scenario).station, entropy(_MISSION_ID_BYTES), entropy)
    # A rehearsal stays on this machine, where a task may read files that lie beside it.
    place: Callable[[Path, Path], object] = os.symlink if radio_port else shutil.copyfile
    for node, (program, name) in enumerate(nodes):
        folder = out / (program if program == "station" else f"{program}-{folder_name(name)}")
        folder.mkdir(mode=0o700)
        for part in (MISSION, STATE, *((INBOX, OUTBOX) if node < len(scenario.formation) else ())):
            (folder / part).mkdir()
        for source, inside in carried:
            (folder / MISSION / inside).parent.mkdir(parents=True, exist_ok=True)
            place(source, folder / MISSION / inside)
        (folder / SCENARIO).write_text(json.dumps(written, indent=1, ensure_ascii=False), "utf-8")
        (folder / f"meshflock-{program}.service").write_text(unit_of(program))
        keys[node].save(folder / KEYS)
        manifest = Manifest(
            program=program, id=name, node=node, drill=drill, autopilot=autopilot, radio_port=radio_port
        )
        (folder / MANIFEST).write_text(manifest.model_dump_json(indent=1), "utf-8")
        folders.append(folder)
    return folders


def _mission(scenario: Scenario) -> tuple[dict[str, Any], list[tuple[Path, Path]]]:
    """The scenario as the machines get it, and each file that it needs with its place beside it."""
    written: dict[str, Any] = as_json(scenario) | {"damage": [], "faults": []}
    written["disseminate"]["files"], carried = [], []
    for (section, key), path, files in _named_files(scenario):
        home = Path(f"{section}-{key}", path.name)
        written[section][key] = home.as_posix()
        carried += [(file, home / file.relative_to(path)) for file in files]
    return written, carried


def _named_files(scenario: Scenario) -> Iterator[tuple[tuple[str, str], Path, list[Path]]]:
    yield from ((key, path, list(files)) for key, path, files in weights_in_use(scenario) if key)
    if (relay := scenario.settings.relay) and relay.task:
        yield ("relay", "task"), relay.task, [relay.task]
    if relay and relay.data:
        yield ("relay", "data"), relay.data, [file for file in sorted(relay.data.iterdir()) if file.is_file()]
