"""Finds the task that the user asked for: in a Python file, on a folder of images, or on the built-in digits."""

import runpy
import traceback
from collections.abc import Sequence
from pathlib import Path

from meshflock.core.errors import InputError
from meshflock.core.extras import require_training
from meshflock.relay.data import dealt, digits, read_images
from meshflock.relay.task import Task
from meshflock.scenario.formation import Formation
from meshflock.scenario.relay_defaults import Split


def _from_file(path: Path, devices: Sequence[str], seed: int) -> Task:
    cure = "It must define `task(devices, seed)`, which returns a TorchTask or a DenseTask."
    if not path.is_file():
        raise InputError(f"there is no task file {path}. Check the path.")
    try:
        make = runpy.run_path(str(path)).get("task")
        task = make(list(devices), seed) if callable(make) else None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and error.name == "torch":
            require_training(f"the task {path}")
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        place = f"{path}, line {lines[-1]}" if lines else path
        raise InputError(f"{place}: {type(error).__name__}: {error}. Mend the file.") from error
    if not isinstance(task, Task):
        raise InputError(f"{path} gives no task. {cure}")
    return task


def find_task(devices: Formation, task: Task | Path | None, data: Path | None, split: Split, seed: int) -> Task:
    """Raises InputError unless every device has data."""
    if task is None:
        return dealt(read_images(data) if data else digits(), devices, split, seed)
    if data or split != "iid":
        raise InputError("a task brings its own data. Leave out the data folder and the split, or the task.")
    found = task if isinstance(task, Task) else _from_file(task, devices.ids, seed)
    found.require(devices.ids)
    return found
