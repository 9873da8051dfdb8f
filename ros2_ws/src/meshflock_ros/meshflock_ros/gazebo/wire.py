"""What the caller and the plug-ins say to each other over their socket: a kind, and some strings of bytes."""

import enum
import socket
import struct
from itertools import accumulate, pairwise

SOCKET_VARIABLE = "MESHFLOCK_GAZEBO_SOCKET"
_HEADER = struct.Struct("<BII")


class Kind(enum.IntEnum):
    READY = enum.auto()
    """Answered once the world runs."""
    ADVANCE = enum.auto()
    """A time. Answered with the positions then, and which vehicles have strayed."""
    COMMAND = enum.auto()
    """Rows and their setpoints."""
    LAND = enum.auto()
    DESTROY = enum.auto()
    CARRY = enum.auto()
    """The phase, each frame's sender, then the frames. Answered with the fates and each frame's row in them."""
    ANSWER = enum.auto()
    PAUSED = enum.auto()
    """Sent in place of an answer while the user holds the simulation."""


def send(connection: socket.socket, kind: Kind, *parts: bytes) -> None:
    body = b"".join((struct.pack(f"<{len(parts)}I", *map(len, parts)), *parts))
    connection.sendall(_HEADER.pack(kind, len(parts), len(body)) + body)


def receive(connection: socket.socket) -> tuple[Kind, list[bytes]]:
    """Raises ConnectionError if the other end has gone."""
    kind, count, size = _HEADER.unpack(_read(connection, _HEADER.size))
    body = _read(connection, size)
    ends = accumulate(struct.unpack_from(f"<{count}I", body), initial=4 * count)
    return Kind(kind), [body[start:end] for start, end in pairwise(ends)]


def _read(connection: socket.socket, size: int) -> bytes:
    pieces = []
    while size:
        if not (piece := connection.recv(size)):
            raise ConnectionError("the other end closed the socket")
        pieces.append(piece)
        size -= len(piece)
    return b"".join(pieces)
