"""Parts of meshflock that the base install leaves out."""

import shlex
import sys
from importlib.metadata import requires
from importlib.util import find_spec

from meshflock.core.errors import InputError


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Raise InputError, with the command that cures it, unless these modules are installed."""
    for module in modules:
        if find_spec(module) is None:
            raise InputError(f"{purpose} needs {module}, from the extra meshflock[{extra}]. Run: {_installing(extra)}")


def require_training(purpose: str, *modules: str) -> None:
    require_extra("train", purpose, "torch", *modules)


def require_mavlink() -> None:
    require_extra("px4", "flying with PX4", "pymavlink", "serial")


def _installing(extra: str) -> str:
    """Names the extra's libraries, so it needs no checkout and never asks a registry for a package of our name."""
    requirements = (each.partition(";") for each in requires("meshflock") or ())
    libraries = [library for library, _, marker in requirements if marker.strip() == f"extra == '{extra}'"]
    return shlex.join([sys.executable, "-m", "pip", "install", *libraries])
