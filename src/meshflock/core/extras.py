"""Parts of meshflock that the base install leaves out."""

import shlex
import sys
from importlib.util import find_spec

from meshflock.core.errors import InputError


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Raise InputError, with the command that cures it, unless these modules are installed."""
    for module in modules:
        if find_spec(module) is None:
            pip = f"{shlex.quote(sys.executable)} -m pip"
            raise InputError(f"{purpose} needs {module}. In the checkout, run: {pip} install '.[{extra}]'")


def require_training(purpose: str, *modules: str) -> None:
    require_extra("train", purpose, "torch", *modules)
