"""A bundle's folder: what is in it, and what `bundle.json` says. The operator's commands import only this."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from meshflock.core.errors import InputError

MANIFEST, KEYS, MISSION = "bundle.json", "keys", "mission"
SCENARIO = f"{MISSION}/scenario.json"
INBOX, OUTBOX, STATE, LOGS, RESULTS = "inbox", "outbox", "state", "logs", "results"

Program = Literal["uav", "station", "device"]


class Manifest(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    format: Literal[1] = 1
    program: Program
    id: str
    node: int
    drill: bool
    """Whether a UAV drops mesh frames from further away than the scenario's range."""
    autopilot: bool
    """Without one, a UAV's program flies a kinematic vehicle."""
    radio_port: int | None = None
    """In a rehearsal, where the emulated radio listens on this machine."""

    @classmethod
    def of(cls, folder: Path) -> "Manifest":
        try:
            return cls.model_validate_json((folder / MANIFEST).read_bytes())
        except OSError as error:
            raise InputError(
                f"{folder / MANIFEST}: {error.strerror}. Give one machine's folder from `meshflock deploy`, "
                "such as its `station`."
            ) from None
        except ValidationError as errors:
            problem = errors.errors()[0]
            raise InputError(
                f"{folder / MANIFEST} is damaged or from a later meshflock ({'.'.join(map(str, problem['loc']))}: "
                f"{problem['msg']}). Make the bundles again with this version."
            ) from None
