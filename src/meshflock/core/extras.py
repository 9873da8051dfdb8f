"""Parts of meshflock that the base install leaves out."""

from importlib.util import find_spec

from meshflock.core.errors import InputError


def require_training(purpose: str, *modules: str) -> None:
    """Raise InputError, with the command that cures it, unless PyTorch and these modules are installed."""
    for module in "torch", *modules:
        if find_spec(module) is None:
            raise InputError(f"{purpose} needs {module}. In the checkout, run: pip install '.[train]'")
