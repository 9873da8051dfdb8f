"""A stand-in for PX4's `bin/px4`: real MAVLink, a point mass, and the habits that catch programs out.

It stands at PX4_HOME_LAT, _LON and _ALT, and takes parameters from PX4_PARAM_NAME, as PX4 does. Its battery drains
in SIM_BAT_DRAIN armed seconds, down to SIM_BAT_MIN_PCT. STAND_IN_BATTERY is the charge that it starts with, and
STAND_IN_SERIAL the path at which it makes a pseudo-terminal.
"""

import contextlib
import math
import os
import select
import socket
import struct
import sys
import time
import tty
from pathlib import Path

from pymavlink.dialects.v20 import common as mavlink

POSITION, OFFBOARD, HOLD, RETURN, LAND = 0x30000, 0x60000, 0x3040000, 0x5040000, 0x6040000
RADIUS_M = 6_371_000.0
STEP_S = 0.04
DEFAULTS = {
    "COM_OBL_RC_ACT": 0,
    "COM_OF_LOSS_T": 1.0,
    "NAV_DLL_ACT": 2,
    "COM_LOW_BAT_ACT": 3,
    "BAT_CRIT_THR": 0.07,
    "SIM_BAT_DRAIN": 60.0,
    "SIM_BAT_MIN_PCT": 50.0,
    "MPC_XY_VEL_MAX": 12.0,
    "MPC_Z_VEL_MAX_UP": 3.0,
    "MPC_Z_VEL_MAX_DN": 1.5,
}


def clip(value, least, most):
    return min(max(value, least), most)


class Port:
    """Hears anybody, but only ever answers the first."""

    def __init__(self, number, system):
        self.socket, self.peer = socket.socket(socket.AF_INET, socket.SOCK_DGRAM), None
        self.socket.bind(("127.0.0.1", number))
        self.mav, self.streams = mavlink.MAVLink(self, system, 1), {mavlink.MAVLINK_MSG_ID_HEARTBEAT: [1.0, 0.0]}

    def fileno(self):
        return self.socket.fileno()

    def write(self, datagram):
        if self.peer:
            with contextlib.suppress(OSError):
                self.socket.sendto(datagram, self.peer)

    def read(self):
        datagram, sender = self.socket.recvfrom(2048)
        self.peer = self.peer or sender
        return self.mav.parse_buffer(datagram) or ()


class SerialPort:
    """Its bytes come in pieces, after some noise."""

    def __init__(self, path, system):
        self.master, slave = os.openpty()
        tty.setraw(slave)
        os.set_blocking(self.master, False)
        Path(path).unlink(missing_ok=True)
        Path(path).symlink_to(os.ttyname(slave))
        self.mav, self.streams = mavlink.MAVLink(self, system, 1), {mavlink.MAVLINK_MSG_ID_HEARTBEAT: [1.0, 0.0]}
        self.mav.robust_parsing, self.unsent = True, b"\xfd\x03 a boot loader's last words"

    def fileno(self):
        return self.master

    def write(self, data):
        with contextlib.suppress(OSError):
            os.write(self.master, self.unsent + data[:-1])
        self.unsent = data[-1:]

    def read(self):
        return self.mav.parse_buffer(os.read(self.master, 2048)) or ()


class StandIn:
    """It flies in north, east and down from its own origin, on a sphere."""

    def __init__(self, instance):
        self.system, self.battery = instance + 1, float(os.environ.get("STAND_IN_BATTERY", 100))
        self.parameters = {
            name: type(value)(os.environ.get(f"PX4_PARAM_{name}", value)) for name, value in DEFAULTS.items()
        }
        self.ports = [Port(first + instance, self.system) for first in (14580, 18570)]
        if path := os.environ.get("STAND_IN_SERIAL"):
            self.ports.append(SerialPort(path, self.system))
        self.origin = [float(os.environ[f"PX4_HOME_{name}"]) for name in ("LAT", "LON", "ALT")]
        self.position, self.velocity, self.ground = [0.0] * 3, [0.0] * 3, 0.0
        self.setpoint, self.anchor = None, [0.0] * 3
        self.armed, self.has_flown, self.intended, self.mode = False, False, HOLD, HOLD
        self.now = self.setpoint_at = self.station_at = self.armed_at = -math.inf
        self.effects, self.tried = [], set()

    @property
    def landed(self):
        return self.position[2] >= self.ground

    @property
    def has_setpoints(self):
        return self.now - self.setpoint_at < self.parameters["COM_OF_LOSS_T"]

    @property
    def may_arm(self):
        station = self.now - self.station_at < 10 or not self.parameters["NAV_DLL_ACT"]
        return station and (self.intended == HOLD or (self.intended == OFFBOARD and self.has_setpoints))

    def metres_a_degree(self):
        return math.radians(RADIUS_M), math.radians(RADIUS_M) * math.cos(math.radians(self.origin[0]))

    def run(self):
        due = time.monotonic()
        while True:
            for port in select.select(self.ports, [], [], max(due - time.monotonic(), 0))[0]:
                for message in port.read():
                    if getattr(message, "target_system", self.system) == self.system:
                        self.take(port, message)
            if time.monotonic() >= due:
                # As in PX4's lock step, time that the machine could not give it is never made up.
                due, self.now = max(due + STEP_S, time.monotonic()), max(self.now, 0.0) + STEP_S
                self.decide()
                self.move()
                self.tell()

    def take(self, port, message):
        match message.get_type():
            case "HEARTBEAT" if message.type == mavlink.MAV_TYPE_GCS:
                self.station_at = self.now
            case "SET_POSITION_TARGET_GLOBAL_INT":
                self.take_setpoint(message)
            case "PARAM_SET" | "PARAM_REQUEST_READ":
                name = message.param_id
                whole = isinstance(self.parameters[name], int)
                layout, kind = ("<i", mavlink.MAV_PARAM_TYPE_INT32) if whole else ("<f", mavlink.MAV_PARAM_TYPE_REAL32)
                if getattr(message, "param_type", None) == kind:
                    (self.parameters[name],) = struct.unpack(layout, struct.pack("<f", message.param_value))
                (field,) = struct.unpack("<f", struct.pack(layout, self.parameters[name]))
                port.mav.param_value_send(name.encode(), field, kind, len(self.parameters), 0)
            case "COMMAND_LONG" if message.command in self.tried:
                result = self.take_command(port, message)
                port.mav.command_ack_send(message.command, result, 0, 0, message.get_srcSystem(), 0)
            case "COMMAND_LONG":
                self.tried.add(message.command)  # The first of each kind is lost on the way.

    def take_setpoint(self, message):
        assert message.coordinate_frame == mavlink.MAV_FRAME_GLOBAL_INT
        assert not message.type_mask & 0x3FF
        north, east = self.metres_a_degree()
        position = (message.lat_int / 1e7 - self.origin[0]) * north, (message.lon_int / 1e7 - self.origin[1]) * east
        velocity, acceleration = (message.vx, message.vy, message.vz), (message.afx, message.afy, message.afz)
        self.setpoint, self.setpoint_at = ((*position, self.origin[2] - message.alt), velocity, acceleration), self.now
        assert all(math.isfinite(value) for vector in self.setpoint for value in vector)

    def take_command(self, port, message):
        """What is accepted takes effect only later."""
        match message.command:
            case mavlink.MAV_CMD_REQUEST_MESSAGE:
                port.mav.send(self.telemetry(port.mav, int(message.param1)))
                return mavlink.MAV_RESULT_ACCEPTED
            case mavlink.MAV_CMD_SET_MESSAGE_INTERVAL if message.param1 != mavlink.MAVLINK_MSG_ID_HEARTBEAT:
                port.streams[int(message.param1)] = [message.param2 / 1e6, 0.0]
                return mavlink.MAV_RESULT_ACCEPTED
            case mavlink.MAV_CMD_DO_SET_MODE:
                effect = "intended", int(message.param2) << 16 | int(message.param3) << 24
                allowed = effect[1] != OFFBOARD or self.has_setpoints
            case mavlink.MAV_CMD_COMPONENT_ARM_DISARM:
                effect = "armed", bool(message.param1)
                allowed = self.may_arm if message.param1 else self.landed or message.param2 == 21196
            case _:
                return mavlink.MAV_RESULT_UNSUPPORTED
        if not allowed:
            return mavlink.MAV_RESULT_TEMPORARILY_REJECTED
        self.effects.append((self.now + 0.3, *effect))
        return mavlink.MAV_RESULT_ACCEPTED

    def decide(self):
        while self.effects and self.effects[0][0] <= self.now:
            setattr(self, *self.effects.pop(0)[1:])
        if not self.armed:
            if self.has_flown and self.intended in (LAND, RETURN):
                self.intended = OFFBOARD  # The last mode in which it could have armed.
            self.armed_at, self.has_flown = self.now, False
        elif self.landed and not self.has_flown and self.now - self.armed_at > 10:
            self.armed = False
        mode = self.intended
        if mode == OFFBOARD and self.armed and not self.has_setpoints:  # It goes back by itself when they resume.
            mode = {3: RETURN, 4: LAND, 5: HOLD}.get(self.parameters["COM_OBL_RC_ACT"], POSITION)
        if self.armed:
            least = min(self.battery, self.parameters["SIM_BAT_MIN_PCT"])
            self.battery = max(self.battery - 100 * STEP_S / self.parameters["SIM_BAT_DRAIN"], least)
            if self.battery < 100 * self.parameters["BAT_CRIT_THR"] and self.parameters["COM_LOW_BAT_ACT"]:
                mode = HOLD  # As PX4 does for a while, before it lands or returns.
        if mode != self.mode:
            self.mode, self.anchor = mode, list(self.position)

    def move(self):
        if not self.armed or self.now - self.armed_at < 0.5:
            accelerations = [0.0, 0.0, 9.8]
        else:
            sinking = (*self.anchor[:2], self.position[2]), (0, 0, 9), (0, 0, 0)
            wanted = {OFFBOARD: self.setpoint, HOLD: (self.anchor, (0, 0, 0), (0, 0, 0))}.get(self.mode, sinking)
            speeds = [speed + 1.2 * (goal - now) for goal, speed, now in zip(*wanted[:2], self.position, strict=True)]
            speeds[2] = clip(speeds[2], -self.parameters["MPC_Z_VEL_MAX_UP"], self.parameters["MPC_Z_VEL_MAX_DN"])
            terms = zip(speeds, self.velocity, wanted[2], strict=True)
            accelerations = [clip(4 * (speed - now) + push, -8, 8) for speed, now, push in terms]
        self.velocity = [speed + STEP_S * push for speed, push in zip(self.velocity, accelerations, strict=True)]
        if self.landed and self.velocity[2] >= 0:
            self.velocity = [0.0] * 3
        self.position = [now + STEP_S * speed for now, speed in zip(self.position, self.velocity, strict=True)]
        if not self.landed and not self.has_flown:
            self.has_flown = True
            self.reset_estimator()

    def reset_estimator(self):
        """Its own frame jumps, though the vehicle does not."""
        self.origin[2] += 2.0
        self.position[2] += 2.0
        self.ground += 2.0
        self.setpoint = (*self.setpoint[0][:2], self.setpoint[0][2] + 2.0), *self.setpoint[1:]

    def tell(self):
        for port in self.ports:
            for kind, timing in port.streams.items():
                if self.now >= timing[1]:
                    timing[1] = self.now + timing[0] - STEP_S / 2
                    port.mav.send(self.telemetry(port.mav, kind))

    def telemetry(self, mav, kind):
        match kind:
            case mavlink.MAVLINK_MSG_ID_HEARTBEAT:
                status = mavlink.MAV_STATE_CRITICAL if self.mode != self.intended else mavlink.MAV_STATE_ACTIVE
                flags = 1 | mavlink.MAV_MODE_FLAG_SAFETY_ARMED * self.armed
                return mav.heartbeat_encode(2, mavlink.MAV_AUTOPILOT_PX4, flags, self.mode, status)
            case mavlink.MAVLINK_MSG_ID_GLOBAL_POSITION_INT:
                degrees = zip(self.origin, self.position, self.metres_a_degree(), strict=False)
                place = [round(1e7 * (origin + metres / scale)) for origin, metres, scale in degrees]
                altitude = round(1e3 * (self.origin[2] - self.position[2]))
                return mav.global_position_int_encode(
                    0, *place, altitude, 0, *(round(100 * v) for v in self.velocity), 0
                )
            case mavlink.MAVLINK_MSG_ID_SYS_STATUS:
                health = mavlink.MAV_SYS_STATUS_PREARM_CHECK * self.may_arm
                return mav.sys_status_encode(0, 0, health, 0, 0, 0, math.ceil(self.battery), *[0] * 6)
            case mavlink.MAVLINK_MSG_ID_EXTENDED_SYS_STATE:
                return mav.extended_sys_state_encode(0, 1 if self.landed else 2)


if __name__ == "__main__":
    StandIn(int(sys.argv[sys.argv.index("-i") + 1])).run()
