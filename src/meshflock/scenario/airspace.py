"""Resolves the take-off and the height band, and checks that the swarm keeps to the band."""

import numpy as np

from meshflock.core.arrays import Floats
from meshflock.scenario.formation import Formation
from meshflock.scenario.keys import SettingError
from meshflock.scenario.settings import Settings

ON_GROUND_M = 0.3
USUAL_CEILING_M = 120.0
_ROUNDING_M = 1e-9


def _ground_clearance(separation_m: float) -> float:
    return min(max(2 * separation_m, 1.0), 10.0)


def takeoff(formation: Formation, separation_m: float, asked_m: float | None) -> float:
    if asked_m is not None:
        return asked_m
    on_ground = np.abs(formation.positions[:, 2]).max() <= ON_GROUND_M
    return round(_ground_clearance(separation_m), 2) if on_ground else 0.0


def _relays_fly_below(settings: Settings) -> bool:
    """Relays cannot steer round UAVs that are on a route or in unknown places, so they get the air below them."""
    return bool(settings.relay and (settings.swarm.route or settings.swarm.start == "cold"))


def relay_band(settings: Settings, devices: Formation, separation_m: float, floor_m: float) -> tuple[float, float]:
    """The height at which relays fly, and the highest that they climb to get out of the way."""
    assert settings.relay
    height = round(float(devices.positions[:, 2].mean()) + settings.relay.altitude_m, 2)
    highest = height + 4 * max(separation_m, 1.0)
    below_swarm = floor_m - separation_m - settings.swarm.position_error_m
    return height, min(highest, below_swarm) if _relays_fly_below(settings) else highest


def require_room_for_relays(
    settings: Settings, devices: Formation, separation_m: float, floor_m: float, takeoff_m: float
) -> None:
    if takeoff_m and settings.swarm.start == "cold":
        raise SettingError(
            ("swarm", "start"),
            "a relay cannot keep clear of UAVs that take off from unknown places. Start airborne or known.",
        )
    height, highest = relay_band(settings, devices, separation_m, floor_m)
    if height > highest + _ROUNDING_M:
        raise SettingError(
            ("relay", "altitude_m"),
            f"under a swarm that follows a route or starts cold, a relay may fly no higher than {highest:g} m, and "
            f"this puts it at {height:g} m. Lower it, or raise the swarm and its floor.",
        )


def height_band(
    settings: Settings, formation: Formation, separation_m: float, takeoff_m: float, rises_m: Floats
) -> tuple[float, float]:
    """The floor and the ceiling. `rises_m` are how far above its first height the route takes the swarm."""
    safety, swarm, heights = settings.safety, settings.swarm, formation.positions[:, 2] + takeoff_m
    lowest = float(heights.min() + rises_m.min()) - swarm.position_error_m
    highest = float(heights.max() + rises_m.max()) + swarm.position_error_m
    floor = lowest if _relays_fly_below(settings) else min(lowest, _ground_clearance(separation_m))
    floor = floor if safety.floor_m is None else safety.floor_m
    ceiling = max(USUAL_CEILING_M, highest + 4 * separation_m) if safety.ceiling_m is None else safety.ceiling_m

    def outside(key: str, row: np.intp, height_m: float, problem: str) -> SettingError:
        verb = "may reach" if height_m != heights[row] else "takes off to" if takeoff_m else "starts at"
        cure = f"or change {'takeoff_m' if takeoff_m else 'its z'}"
        return SettingError(("safety", key), f"UAV {formation.ids[row]!r} {verb} {height_m:g} m, {problem} {cure}.")

    if lowest < floor - _ROUNDING_M:
        raise outside("floor_m", heights.argmin(), lowest, f"below the floor of {floor:g} m. Lower the floor")
    if highest > ceiling + _ROUNDING_M:
        raise outside("ceiling_m", heights.argmax(), highest, f"above the ceiling of {ceiling:g} m. Raise the ceiling")
    return floor, ceiling
