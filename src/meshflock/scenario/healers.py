"""Which healing methods a mission may name."""

from typing import Literal, get_args

from meshflock.core import plugins
from meshflock.core.errors import InputError

BaselineName = Literal["hero", "cen", "sidr", "morphica", "gcn-2017", "cr-mgc", "gdr-ts"]
BASELINES: tuple[str, ...] = get_args(BaselineName)


def require_planner(name: str) -> None:
    """Raise InputError unless `name` is an installed planner, whose plans a swarm can derive and fly."""
    if name in BASELINES:
        raise InputError(
            f"{name!r} is a baseline. It needs live positions and keeps no safety rule, so it runs only in "
            "`meshflock heal`, `meshflock bench` and a sweep's `heal`. "
            f"Choose from: {', '.join(plugins.names('healing_planners'))}."
        )
    plugins.require("healing_planners", name)
