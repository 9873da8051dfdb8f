"""The seam between a guard and the vehicle that it flies."""

from enum import IntEnum
from typing import NamedTuple, Protocol

from meshflock.deploy.field.route import RouteClock
from meshflock.safety.geometry import Vector


class Control(IntEnum):
    OURS = 0
    PILOT = 1
    AUTOPILOT = 2
    """One of its own failsafes, or whatever it does while we cannot reach it."""


class State(NamedTuple):
    place: Vector
    """East, north and up from the scenario's origin."""
    target: Vector
    """Where it will come to rest, relative to the route."""
    at_rest: bool
    armed: bool
    descending: bool = False
    fix_age_s: float = 0.0
    battery_percent: float | None = None
    control: Control = Control.OURS
    complaint: str = ""
    """A clause that says why it could not arm, or how control was lost."""


class Airframe(Protocol):
    """No call blocks. Targets are relative to the route. A vehicle that is not armed ignores all but `take_off`."""

    def state(self, now: float) -> State: ...

    def take_off(self, now: float, target: Vector) -> None:
        """Arm, then fly straight there. Nothing else arms."""

    def fly_to(self, now: float, target: Vector) -> None:
        """Repeating a target changes nothing."""

    def halt(self, now: float) -> Vector:
        """Brake on the present leg, or in a descent, and return where it will stop."""

    def land(self, now: float) -> None:
        """Leave the route, come straight down and disarm."""

    def follow(self, now: float, route: RouteClock) -> None:
        """From now the route's offset is by this clock. If that makes it jump, the vehicle flies to make it up."""
