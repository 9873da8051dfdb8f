"""What a sweep's folder remembers: which sweep it is of, and every finished case."""

import contextlib
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal, NamedTuple

from meshflock.core.atomic import write_whole
from meshflock.core.errors import InputError
from meshflock.core.wording import counted, listed
from meshflock.experiments.sweep.sweep import Sweep

FORMAT = 1
MANIFEST, JOURNAL = "sweep.json", "journal.jsonl"


Status = Literal["ok", "missed", "raised", "hung", "crashed"]
"""The first two ran to their end, and met or missed their goal. The others failed."""


class Record(NamedTuple):
    status: Status
    metrics: dict[str, float]
    cause: str | None = None
    trace: str | None = None
    wall_s: float | None = None
    machine: str | None = None

    @property
    def failed(self) -> bool:
        return self.status not in ("ok", "missed")

    @property
    def kind_of_cause(self) -> str:
        """The same for failures that differ only in their numbers."""
        return re.sub(r"\d+", "0", f"{self.status}: {self.cause}")


def tally(records: Mapping[str, Record]) -> str:
    counts = Counter("failed" if record.failed else record.status for record in records.values())
    return (
        f"{counted(len(records), 'case')}: {counts['ok']} met the goal, {counts['missed']} missed it, "
        f"{counts['failed']} failed."
    )


def adopt(out: Path, sweep: Sweep, update: bool) -> None:
    """Make the folder this sweep's. Raises InputError if it is of a sweep that differs, unless `update` is set."""
    now = {"format": FORMAT, "meshflock": version("meshflock"), "file": sweep.written, "inputs": sweep.inputs.digests}
    if (out / MANIFEST).exists() and (changes := _changes(out / MANIFEST, now, sweep)) and not update:
        raise InputError(
            f"{out} holds a sweep that has changed since: {listed(changes)}. Pass --update to keep the cases that "
            "this does not touch and run the rest, pass --overwrite to start again, or choose another --out."
        )
    write_whole(out / MANIFEST, json.dumps(now, indent=1).encode())


def _changes(path: Path, now: dict[str, Any], sweep: Sweep) -> list[str]:
    def differing(part: str) -> list[str]:
        return [key for key in before[part] | now[part] if before[part].get(key) != now[part].get(key)]

    try:
        before = json.loads(path.read_bytes())
        if before["format"] != FORMAT:
            raise InputError(f"{path} has format {before['format']}, and this meshflock reads {FORMAT}. Upgrade it.")
        changes = [f"`{key}` of {sweep.path.name}" for key in differing("file")]
        changes += [f"the input {name}" for name in differing("inputs")]
        return changes + ([] if before["meshflock"] == now["meshflock"] else ["the version of meshflock"])
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(
            f"{path} is not a sweep's. Pass --overwrite to start again, or choose another --out."
        ) from None


def read_records(out: Path) -> dict[str, Record]:
    """By case, the latest record. A line that was torn as it was written counts for nothing."""
    records = {}
    with contextlib.suppress(FileNotFoundError), (out / JOURNAL).open("rb") as file:
        for line in file:
            with contextlib.suppress(ValueError, KeyError, TypeError, AttributeError):
                fields = json.loads(line)
                case = fields.pop("case")
                records[case] = Record(**fields)
    return records


@contextlib.contextmanager
def appending(out: Path) -> Iterator[Callable[[str, Record], None]]:
    """Each record goes to the kernel at once, so that it outlives this process."""
    with (out / JOURNAL).open("a+b") as file:

        def append(case: str, record: Record) -> None:
            file.write(f"{json.dumps({'case': case, **record._asdict()})}\n".encode())
            file.flush()

        if file.tell():
            file.seek(-1, 2)
            if file.read(1) != b"\n":
                file.write(b"\n")
        yield append
