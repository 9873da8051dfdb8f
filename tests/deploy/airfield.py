"""Autopilots to test with, and a second link to each for watching them and acting as their pilot."""

import contextlib
import os
import socket
import struct
import sys
import threading
from pathlib import Path

import numpy as np
import pymap3d
from pymavlink.dialects.v20 import common as mavlink
from scipy.spatial.distance import pdist

from meshflock.scenario.load import resolve
from meshflock.scenario.settings import Settings
from meshflock.scenario.validation import validate_as
from meshflock.sim.plant import Craft
from waiting import wait_for

REAL_PX4 = os.environ.get("MESHFLOCK_TEST_PX4")
ORIGIN = -33.5, 18.25, 40.0
SAFE = {"PX4_PARAM_COM_OBL_RC_ACT": 5, "PX4_PARAM_COM_OF_LOSS_T": 2.0}


def sitl_in(folder):
    """Real PX4 if MESHFLOCK_TEST_PX4 names one, or else the stand-in, laid out as PX4 is."""
    if REAL_PX4:
        return Path(REAL_PX4).resolve()
    program = folder / "stand_in" / "bin" / "px4"
    program.parent.mkdir(parents=True)
    program.parent.with_name("etc").mkdir()
    program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -P "{Path(__file__).with_name("stand_in.py")}" "$@"\n')
    program.chmod(0o755)
    return program.parents[1]


def mission(starts, first_instance, swarm=None, **px4):
    """A scenario and its craft. Tests use instances of their own, far above those that a developer may be running."""
    origin = dict(zip(("latitude_deg", "longitude_deg", "altitude_m"), ORIGIN, strict=True))
    formation = {"positions": {f"u{row}": list(map(float, start)) for row, start in enumerate(starts)}}
    written = {
        "swarm": {"formation": formation, "separation_m": 2, "speed_m_s": 4, **(swarm or {})},
        "px4": {"origin": origin, "first_instance": first_instance, **px4},
    }
    scenario = resolve(validate_as(Settings, written), Path())
    ids, journey = scenario.formation.ids, scenario.journey
    speeds = scenario.fleet.speeds_m_s - journey.speed_m_s
    return scenario, Craft(ids, scenario.formation.positions, speeds, np.ones(len(ids), bool), journey)


class Watched:
    """One autopilot, through its ground station's port. It sends no heartbeat, so it does not count as a station."""

    def __init__(self, instance):
        self.system, self.socket = instance + 1, socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.setblocking(False)
        self.socket.bind(("127.0.0.1", 0))
        self.socket.connect(("127.0.0.1", 18570 + instance))
        self.mav, self.parameters, self.results = mavlink.MAVLink(self, 253, 1), {}, {}
        self.mav.robust_parsing = True
        self.position, self.armed, self.mode, self.modes = np.full(3, np.nan), False, None, []
        """The modes are those that it has been in while armed."""

    def write(self, datagram):
        with contextlib.suppress(OSError):
            self.socket.send(datagram)

    def command(self, command, *parameters):
        self.mav.command_long_send(self.system, 1, command, 0, *parameters, *[0] * (7 - len(parameters)))

    def ask_for(self, mode):
        """Returns the answer."""
        command = mavlink.MAV_CMD_DO_SET_MODE
        self.results.pop(command, None)
        wait_for(lambda: command in self.results, lambda: self.command(command, 1, mode >> 16 & 255, mode >> 24))
        return self.results[command]

    def set(self, name, value):
        layout, kind = ("<i", 6) if isinstance(value, int) else ("<f", 9)
        (field,) = struct.unpack("<f", struct.pack(layout, value))
        request = self.system, 1, name.encode(), field, kind
        wait_for(lambda: self.parameters.get(name) == field, lambda: self.mav.param_set_send(*request))

    def listen(self):
        self.command(mavlink.MAV_CMD_REQUEST_MESSAGE, mavlink.MAVLINK_MSG_ID_HEARTBEAT)
        if np.isnan(self.position).any():
            self.command(mavlink.MAV_CMD_SET_MESSAGE_INTERVAL, mavlink.MAVLINK_MSG_ID_GLOBAL_POSITION_INT, 1e5)
        with contextlib.suppress(OSError):
            while True:
                for message in self.mav.parse_buffer(self.socket.recv(2048)) or ():
                    self.take(message)

    def take(self, message):
        match message.get_type():
            case "HEARTBEAT":
                self.armed, self.mode = bool(message.base_mode & 128), message.custom_mode
                if self.armed and self.modes[-1:] != [self.mode]:
                    self.modes.append(self.mode)
            case "GLOBAL_POSITION_INT":
                place = message.lat / 1e7, message.lon / 1e7, message.alt / 1e3
                self.position = np.array(pymap3d.geodetic2enu(*place, *ORIGIN))
            case "COMMAND_ACK":
                self.results[message.command] = message.result
            case "PARAM_VALUE":
                self.parameters[message.param_id] = message.param_value


class Tower:
    """Records where the vehicles are, ten times a second."""

    def __init__(self, first_instance, count):
        self.vehicles, self.track = [Watched(first_instance + row) for row in range(count)], []
        self._closed, self._thread = threading.Event(), threading.Thread(target=self._watch)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._thread.join()
        for vehicle in self.vehicles:
            vehicle.socket.close()

    @property
    def positions(self):
        return np.array([vehicle.position for vehicle in self.vehicles])

    def least_distance(self):
        return np.nanmin([pdist(positions) for positions in self.track])

    def _watch(self):
        while not self._closed.wait(0.1):
            for vehicle in self.vehicles:
                vehicle.listen()
            self.track.append(self.positions)
