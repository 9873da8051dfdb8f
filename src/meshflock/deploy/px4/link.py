"""MAVLink to one autopilot, over UDP or a serial port."""

import contextlib
import os
import socket
from collections.abc import Iterator
from typing import Any

import serial
from pymavlink.dialects.v20 import common as mavlink

from meshflock.core.errors import BackendError
from meshflock.scenario.sections.px4 import Address

OUR_SYSTEM = 254
_FIRST_LOCAL_PORT = 24540
# So that an autopilot that floods its link cannot hold up a setpoint.
_MOST_READS = 200


class Link:
    """Goes to the autopilot's own port, since SITL instances from the tenth on all announce themselves on one."""

    def __init__(self, address: Address) -> None:
        self.address = address
        self._port = self._open_serial() if address.device else self._open_udp()
        self.mav = mavlink.MAVLink(self, OUR_SYSTEM, mavlink.MAV_COMP_ID_MISSIONPLANNER)
        self.mav.robust_parsing = True

    def __str__(self) -> str:
        return self.address.device or f"{self.address.host}:{self.address.port}"

    def write(self, datagram: bytes) -> None:
        """A link that is down shows as silence."""
        try:
            os.write(self._port.fileno(), datagram)
        except BlockingIOError:
            pass
        except OSError:
            if self.address.device:  # A USB port goes away when its autopilot reboots.
                self._port.close()
                with contextlib.suppress(BackendError):
                    self._port = self._open_serial()

    def received(self) -> Iterator[Any]:
        """The messages that are waiting."""
        with contextlib.suppress(OSError):
            for _ in range(_MOST_READS):
                if not (data := os.read(self._port.fileno(), 65535)):
                    return
                yield from self.mav.parse_buffer(data) or ()

    def close(self) -> None:
        self._port.close()

    def _open_udp(self) -> socket.socket:
        address, port = self.address, socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        # PX4 answers only the first port that it ever heard, so this must be the same in every run.
        local_port = address.local_port or _FIRST_LOCAL_PORT + address.system_id
        port.setblocking(False)
        try:
            port.bind(("127.0.0.1" if address.host.is_loopback else "", local_port))
            port.connect((str(address.host), address.port))
        except OSError as error:
            port.close()
            raise BackendError(
                f"there is no link from UDP port {local_port} to {self}: {error.strerror}. "
                "Check the network, and that no other run is flying this vehicle."
            ) from None
        return port

    def _open_serial(self) -> Any:
        try:
            return serial.Serial(self.address.device, self.address.baud, timeout=0, exclusive=True)
        except (OSError, ValueError) as error:
            raise BackendError(
                f"{self} cannot be opened as a serial port at {self.address.baud} baud: {error}. Check the cable, "
                "that this user may open it (the group dialout), and that no other program has it open."
            ) from None
