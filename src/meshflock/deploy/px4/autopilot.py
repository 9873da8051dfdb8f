"""One PX4 as MAVLink shows it: its latest state, and requests that are repeated until it answers.

Nothing here gives up by itself: callers set the time limits.
"""

import asyncio
import math
import struct
import time
from collections.abc import Callable
from enum import IntEnum
from typing import Any

import numpy as np

from meshflock.core.arrays import Floats
from meshflock.core.errors import BackendError
from meshflock.core.extras import require_mavlink

require_mavlink()

from pymavlink.dialects.v20 import common as mavlink  # noqa: E402

from meshflock.deploy.px4.link import OUR_SYSTEM, Link  # noqa: E402

PERIOD_S = 0.05
_REPEAT_S = 0.5
_RATES_HZ = {
    mavlink.MAVLINK_MSG_ID_GLOBAL_POSITION_INT: 20,
    mavlink.MAVLINK_MSG_ID_SYS_STATUS: 2,
    mavlink.MAVLINK_MSG_ID_EXTENDED_SYS_STATE: 2,
}
_EVEN_IN_FLIGHT = 21196


class Mode(IntEnum):
    """PX4's `custom_mode`: the sub-mode in the top byte, and the main mode in the next."""

    MANUAL = 0x0001_0000
    ALTITUDE = 0x0002_0000
    POSITION = 0x0003_0000
    OFFBOARD = 0x0006_0000
    HOLD = 0x0304_0000
    RETURN = 0x0504_0000
    LAND = 0x0604_0000


async def until(condition: Callable[[], object], patience_s: float = math.inf) -> bool:
    deadline = time.monotonic() + patience_s
    while not condition():
        if time.monotonic() > deadline:
            return False
        await asyncio.sleep(PERIOD_S)
    return True


class Autopilot:
    def __init__(self, link: Link, on_heartbeat: Callable[[], None]) -> None:
        self.link, self._on_heartbeat = link, on_heartbeat
        self._target = link.address.system_id, mavlink.MAV_COMP_ID_AUTOPILOT1
        self.mode: int | None = None
        self.armed = self.in_failsafe = self.may_arm = self.on_ground = False
        self.place, self.velocity, self.heading_rad = np.zeros(3), np.zeros(3), 0.0
        self.heard_at = self.located_at = -math.inf
        self.battery_percent: float | None = None
        self.stranger: int | None = None
        """The id of another system that answers at this address."""
        self._warning = ""
        self._results: dict[int, int] = {}
        self._parameters: dict[str, float] = {}

    @property
    def last_words(self) -> str:
        """A clause with the last warning that it sent, if any."""
        return self._warning and f", and last said {self._warning!r}"

    def listen(self) -> None:
        for message in self.link.received():
            source = message.get_srcSystem(), message.get_srcComponent()
            if source == self._target:
                self._take(message)
            elif source[1] == mavlink.MAV_COMP_ID_AUTOPILOT1:
                self.stranger = source[0]

    def greet(self) -> None:
        """As a ground station, without which `NAV_DLL_ACT` keeps PX4 from arming."""
        self.link.mav.heartbeat_send(
            mavlink.MAV_TYPE_GCS, mavlink.MAV_AUTOPILOT_INVALID, 0, 0, mavlink.MAV_STATE_ACTIVE
        )

    def poll(self) -> None:
        """Ask for a heartbeat. PX4 sends one a second by itself, and refuses to change that rate."""
        self._send(mavlink.MAV_CMD_REQUEST_MESSAGE, mavlink.MAVLINK_MSG_ID_HEARTBEAT)

    def steer(self, place: Floats, velocity: Floats, acceleration: Floats, heading_rad: float) -> None:
        """Send one offboard setpoint, whose vectors are east-north-up."""
        self.link.mav.set_position_target_global_int_send(
            0,
            *self._target,
            mavlink.MAV_FRAME_GLOBAL_INT,
            mavlink.POSITION_TARGET_TYPEMASK_YAW_RATE_IGNORE,
            round(place[0] * 1e7),
            round(place[1] * 1e7),
            place[2],
            *_swapped(*velocity),
            *_swapped(*acceleration),
            heading_rad,
            0.0,
        )

    async def request_telemetry(self) -> None:
        for message, rate_hz in _RATES_HZ.items():
            await self._command(mavlink.MAV_CMD_SET_MESSAGE_INTERVAL, message, 1e6 / rate_hz)

    async def enter(self, mode: Mode) -> None:
        main, sub = mode >> 16 & 0xFF, mode >> 24
        await self._command(mavlink.MAV_CMD_DO_SET_MODE, mavlink.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED, main, sub)
        await until(lambda: self.mode == mode)

    async def set_armed(self, armed: bool, even_in_flight: bool = False) -> None:
        await self._command(mavlink.MAV_CMD_COMPONENT_ARM_DISARM, armed, _EVEN_IN_FLIGHT * even_in_flight)
        await until(lambda: self.armed == armed)

    async def parameter(self, name: str) -> float:
        self._parameters.pop(name, None)
        while name not in self._parameters:
            self.link.mav.param_request_read_send(*self._target, name.encode(), -1)
            await until(lambda: name in self._parameters, _REPEAT_S)
        return self._parameters[name]

    async def set_parameter(self, name: str, value: float) -> None:
        """The value's type must be the parameter's. An integer travels as its bytes in the float field."""
        whole = isinstance(value, int)
        (field,) = struct.unpack("<f", struct.pack("<i" if whole else "<f", value))
        kind = mavlink.MAV_PARAM_TYPE_INT32 if whole else mavlink.MAV_PARAM_TYPE_REAL32
        while self._parameters.get(name) != value:
            self.link.mav.param_set_send(*self._target, name.encode(), field, kind)
            await until(lambda: self._parameters.get(name) == value, _REPEAT_S)

    async def _command(self, command: int, *parameters: float) -> None:
        """Returns once it is accepted, which does not mean that it has taken effect."""
        self._results.pop(command, None)
        while (result := self._results.pop(command, None)) != mavlink.MAV_RESULT_ACCEPTED:
            if result not in (None, mavlink.MAV_RESULT_TEMPORARILY_REJECTED, mavlink.MAV_RESULT_IN_PROGRESS):
                raise BackendError(f"it answered {mavlink.enums['MAV_RESULT'][result].name}")
            self._send(command, *parameters)
            await until(lambda: self._results.get(command) == mavlink.MAV_RESULT_ACCEPTED, _REPEAT_S)

    def _send(self, command: int, *parameters: float) -> None:
        self.link.mav.command_long_send(*self._target, command, 0, *parameters, *[0] * (7 - len(parameters)))

    def _take(self, message: Any) -> None:
        match message.get_type():
            case "HEARTBEAT" if message.autopilot == mavlink.MAV_AUTOPILOT_PX4:
                self.mode, self.heard_at = message.custom_mode, time.monotonic()
                self.armed = bool(message.base_mode & mavlink.MAV_MODE_FLAG_SAFETY_ARMED)
                self.in_failsafe = message.system_status >= mavlink.MAV_STATE_CRITICAL
                self._on_heartbeat()
            case "GLOBAL_POSITION_INT":
                self.located_at = time.monotonic()
                self.place = np.array((message.lat / 1e7, message.lon / 1e7, message.alt / 1e3))
                self.velocity = np.array(_swapped(message.vx, message.vy, message.vz)) / 100
                self.heading_rad = math.radians(message.hdg / 100)
            case "SYS_STATUS":
                self.may_arm = bool(message.onboard_control_sensors_health & mavlink.MAV_SYS_STATUS_PREARM_CHECK)
                self.battery_percent = message.battery_remaining if message.battery_remaining >= 0 else None
            case "EXTENDED_SYS_STATE":
                self.on_ground = message.landed_state == mavlink.MAV_LANDED_STATE_ON_GROUND
            case "COMMAND_ACK" if message.target_system in (0, OUR_SYSTEM):
                self._results[message.command] = message.result
            case "PARAM_VALUE":
                layout = "<i" if message.param_type == mavlink.MAV_PARAM_TYPE_INT32 else "<f"
                (self._parameters[message.param_id],) = struct.unpack(layout, struct.pack("<f", message.param_value))
            case "STATUSTEXT" if message.severity <= mavlink.MAV_SEVERITY_WARNING and not message.chunk_seq:
                self._warning = message.text.strip()


def _swapped(first: float, second: float, third: float) -> tuple[float, float, float]:
    """East-north-up from north-east-down, or back."""
    return second, first, -third
