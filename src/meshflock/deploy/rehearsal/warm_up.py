"""Compiles a deployed program's hot loops before it flies. In the air that would silence it for seconds."""

import contextlib
import logging
import random
import shutil
import tempfile
from pathlib import Path

from meshflock.deploy.programs.bundling import write_bundles
from meshflock.deploy.programs.manifest import OUTBOX
from meshflock.deploy.rehearsal.virtual import VirtualField, Weather
from meshflock.scenario.settings import Settings
from meshflock.sim.warm_up import tiny_like

_STEP_S, _LONGEST_S = 0.5, 40.0


def warm_up(settings: Settings) -> None:
    """Fly three nodes with these methods in virtual time: a start, a file, a strike and a healing."""
    scenario, chance = tiny_like(settings, phase_s=0.05), random.Random(0)
    logging.disable()
    try:
        # A program that restarts in the air must come back even if the disk is full.
        with contextlib.suppress(OSError), tempfile.TemporaryDirectory() as folder:
            bundles = write_bundles(scenario, Path(folder), autopilot=False, entropy=chance.randbytes)
            shutil.copy(scenario.files[0].path, bundles[0] / OUTBOX)
            _fly(VirtualField(bundles, Weather(scenario.settings.radio.loss), 0))
    finally:
        logging.disable(logging.NOTSET)


def _fly(field: VirtualField) -> None:
    while field.t < _LONGEST_S:
        field.run(_STEP_S)
        status = field.ask()
        if not status["unfit"]:
            field.ask("start")
        elif status["settled"] and status["files"]:
            if status["machines"][1]["lost"]:
                return
            field.kill(1)
