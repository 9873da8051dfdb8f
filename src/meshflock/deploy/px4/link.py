"""MAVLink over UDP to one autopilot."""

import contextlib
import socket
from collections.abc import Iterator
from typing import Any

from pymavlink.dialects.v20 import common as mavlink

from meshflock.core.errors import BackendError
from meshflock.scenario.px4_settings import Address

OUR_SYSTEM = 254
_FIRST_LOCAL_PORT = 24540


class Link:
    """Goes to the autopilot's own port, since SITL instances from the tenth on all announce themselves on one."""

    def __init__(self, address: Address) -> None:
        self.address = address
        # PX4 answers only the first port that it ever heard, so this must be the same in every run.
        self.local_port = address.local_port or _FIRST_LOCAL_PORT + address.system_id
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        try:
            self._socket.bind(("127.0.0.1" if address.host.is_loopback else "", self.local_port))
            self._socket.connect((str(address.host), address.port))
        except OSError as error:
            self._socket.close()
            raise BackendError(
                f"there is no link from UDP port {self.local_port} to {self}: {error.strerror}. "
                "Check the network, and that no other run is flying this vehicle."
            ) from None
        self.mav = mavlink.MAVLink(self, OUR_SYSTEM, mavlink.MAV_COMP_ID_MISSIONPLANNER)
        self.mav.robust_parsing = True

    def __str__(self) -> str:
        return f"{self.address.host}:{self.address.port}"

    def write(self, datagram: bytes) -> None:
        with contextlib.suppress(OSError):  # A link that is down shows as silence.
            self._socket.send(datagram)

    def received(self) -> Iterator[Any]:
        """The messages that are waiting."""
        with contextlib.suppress(OSError):
            while True:
                yield from self.mav.parse_buffer(self._socket.recv(65535)) or ()

    def close(self) -> None:
        self._socket.close()
