"""What `meshflock deploy` does: checks that a scenario can be flown for real, and writes its bundles."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from meshflock.core.errors import InputError
from meshflock.core.folders import claimed
from meshflock.core.wording import counted, listed
from meshflock.deploy.programs.bundling import write_bundles
from meshflock.deploy.programs.manifest import OUTBOX
from meshflock.deploy.programs.outbox import require_shareable
from meshflock.deploy.px4.tracking import handling
from meshflock.scenario.scenario import Scenario
from meshflock.scenario.sections.link import LOOPBACK
from meshflock.sim.backend import with_handling
from meshflock.sim.needs import require_needs


class Deployment(NamedTuple):
    bundles: list[Path]
    """By node: the vehicles, the station, then any ground devices."""
    notes: list[str]
    """What the user may not expect."""


def deploy(scenario: Scenario, out: Path | str, drill: bool = False, autopilot: bool = True) -> Deployment:
    """The scenario's files go into their holders' outboxes. Raises InputError, and then leaves `out` as it was."""
    out = Path(out)
    require_needs(scenario)
    require_shareable(scenario.files)
    if autopilot:
        _require_autopilots(scenario)
        scenario = with_handling(scenario, handling(scenario))
    with claimed(out):
        if any(out.iterdir()):
            raise InputError(f"{out} is not empty, and bundles may hold a flight's logs and files. Give a new folder.")
        try:
            bundles = write_bundles(scenario, out, drill=drill, autopilot=autopilot)
            for file in scenario.files:
                shutil.copyfile(file.path, bundles[file.row] / OUTBOX / file.name)
        except OSError as error:
            for begun in out.iterdir():
                shutil.rmtree(begun)
            raise InputError(f"cannot write {error.filename or out}: {error.strerror}. Choose another --out.") from None
    return Deployment(bundles, list(_notes(scenario)))


def _require_autopilots(scenario: Scenario) -> None:
    cure = "or pass --no-autopilot for a bench test"
    if scenario.origin is None:
        raise InputError(f"real vehicles need to know where the scenario is on Earth. Give it an `origin`, {cure}.")
    if missing := [name for name in scenario.vehicle_ids if name not in scenario.settings.px4.vehicles]:
        raise InputError(f"px4.vehicles has no autopilot for {listed(missing)}. Give each its address, {cure}.")


def _notes(scenario: Scenario) -> Iterator[str]:
    settings = scenario.settings
    yield from settings.warnings
    if any(interface == LOOPBACK for interface, _, _ in settings.link.endpoints[: 3 if settings.relay else 2]):
        yield "the link is on loopback, and reaches no other machine. For a field, set link.interface."
    if events := len(settings.damage) + len(settings.faults):
        yield f"{counted(events, 'event')} of damage and faults left out. In a drill, use the order `destroy`."
    if late := [file.name for file in scenario.files if file.at_s]:
        yield f"{listed(late)} will be shared from the start, since an outbox knows no `at_s`."
