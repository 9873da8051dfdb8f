"""Finds Gazebo, and makes the environment that it runs in."""

import importlib.util
import os
import secrets
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

import meshflock
import meshflock_ros
from meshflock.core.errors import InputError

_CURE = (
    "In a checkout, `make full` installs it; docs/gazebo.md has the other ways. The back ends sim and ros need none."
)
# libcurl refuses a proxy of an unknown scheme before it connects, and quotes it in the error.
_NO_DOWNLOADS = "offline://set-MESHFLOCK_ROS_NETWORK-to-1-to-allow-downloads"
_RENDERERS = {"OGRE_RESOURCE_PATH": "OGRE", "OGRE2_RESOURCE_PATH": "OGRE-Next"}


def gazebo_environment(resources: Sequence[Path], network: bool) -> dict[str, str]:
    """For the processes of one run. Raises InputError if Gazebo or its Python bindings are missing."""
    # Gazebo's embedded Python takes the packages of the first `python3` on the path, so that has to be this one.
    path = _extended("PATH", [Path(sys.executable).parent])
    if not shutil.which("gz", path=path):
        raise InputError(f"Gazebo Harmonic is not installed: there is no `gz` command. {_CURE}")
    for module in "gz", "gz.sim8", "gz.math7", "sdformat14":
        if importlib.util.find_spec(module) is None:
            raise InputError(f"this Python lacks {module}, one of Gazebo Harmonic's Python bindings. {_CURE}")
    # Activating a conda environment would set these.
    renderers = {
        name: str(at) for name, folder in _RENDERERS.items() if (at := Path(sys.prefix, "lib", folder)).is_dir()
    }
    packages = [Path(package.__path__[0]).parent for package in (meshflock, meshflock_ros)]
    environment = renderers | os.environ | {"PATH": path}
    environment |= {
        "GZ_SIM_SYSTEM_PLUGIN_PATH": _extended("GZ_SIM_SYSTEM_PLUGIN_PATH", packages),
        "GZ_SIM_RESOURCE_PATH": _extended("GZ_SIM_RESOURCE_PATH", resources),
        "GZ_PARTITION": f"meshflock_{secrets.token_hex(8)}",
    }
    if not network:
        environment = {name: value for name, value in environment.items() if not name.lower().endswith("_proxy")}
        environment |= {"GZ_IP": "127.0.0.1", "GZ_RELAY": "", "all_proxy": _NO_DOWNLOADS}
    return environment


def _extended(variable: str, first: Sequence[Path]) -> str:
    return os.pathsep.join(filter(None, (*map(str, first), os.environ.get(variable))))
