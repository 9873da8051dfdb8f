"""The PX4 parameters that a flight depends on."""

from collections.abc import Mapping
from typing import NamedTuple

from meshflock.core.errors import BackendError
from meshflock.deploy.px4.autopilot import Autopilot

# Each with its least and greatest safe value, and those in words.
_FAILSAFES = {
    "COM_OBL_RC_ACT": (3, 5, "3, 4 or 5 (return, land or hold), or it may sink if setpoints stop"),
    "COM_OF_LOSS_T": (0.5, 5, "between 0.5 and 5, the seconds after which it notices that setpoints have stopped"),
    "NAV_DLL_ACT": (0, 3, "3 or less, or it stops its motors if the link is lost"),
}
UNATTENDED_FAILSAFES = {
    "COM_LOW_BAT_ACT": (2, 3, "2 or 3 (land or return), or it hovers until it falls if our program dies"),
}
# Holding keeps a lost vehicle where planners expect it. Simulated ones may climb and sink as fast as missions ask.
SIMULATED = {"COM_OBL_RC_ACT": 5, "COM_OF_LOSS_T": 3.0, "MPC_Z_VEL_MAX_UP": 6.0, "MPC_Z_VEL_MAX_DN": 4.0}


class Limits(NamedTuple):
    level_m_s: float
    up_m_s: float
    down_m_s: float
    setpoint_gap_s: float
    """After which the failsafe acts."""


async def configure_simulated(autopilot: Autopilot) -> None:
    for name, value in SIMULATED.items():
        await autopilot.set_parameter(name, value)


async def require_safe(autopilot: Autopilot, failsafes: Mapping[str, tuple[float, float, str]]) -> None:
    """Raises BackendError if a failsafe is unsafe. Nothing is changed."""
    for name, (least, greatest, wanted) in failsafes.items():
        if not least <= (value := await autopilot.parameter(name)) <= greatest:
            raise BackendError(f"{name} is {value:g}. Set it to {wanted}")


async def checked_limits(autopilot: Autopilot) -> Limits:
    await require_safe(autopilot, _FAILSAFES)
    names = "MPC_XY_VEL_MAX", "MPC_Z_VEL_MAX_UP", "MPC_Z_VEL_MAX_DN", "COM_OF_LOSS_T"
    return Limits(*[await autopilot.parameter(name) for name in names])
