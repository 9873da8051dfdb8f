"""What the plug-ins of one server share: the socket to the caller, and the vehicles' poses."""

import functools
import json
import os
import select
import socket
from collections.abc import Callable
from typing import Any

import numpy as np
import psutil
from gz.sim8 import EntityComponentManager, Link, Model, World, world_entity

from meshflock.core.arrays import Floats
from meshflock_ros.gazebo import wire


def read_setup(element: Any) -> Any:
    return json.loads(element.get_string("setup"))


def find_links(ecm: EntityComponentManager, names: list[str]) -> list[Link]:
    world = World(world_entity(ecm))
    links = [Link(Model(world.model_by_name(ecm, name)).canonical_link(ecm)) for name in names]
    if missing := [name for name, link in zip(names, links, strict=True) if not link.valid(ecm)]:
        raise LookupError(f"the world has no model {missing[0]}")
    return links


def read_poses(ecm: EntityComponentManager, links: list[Link]) -> tuple[Floats, Floats]:
    """Positions, and quaternions as w, x, y, z."""
    numbers: list[float] = []
    for link in links:
        pose = link.world_pose(ecm)
        turn = pose.rot()
        numbers += pose.x(), pose.y(), pose.z(), turn.w(), turn.x(), turn.y(), turn.z()
    poses = np.array(numbers).reshape(-1, 7)
    return poses[:, :3], poses[:, 3:]


def _confine_discovery() -> None:
    """Gazebo binds its discovery ports to every interface, whatever GZ_IP says."""
    for each in psutil.Process().net_connections("udp4"):
        with socket.fromfd(each.fd, each.family, each.type) as port:
            port.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")


class Session:
    def __init__(self) -> None:
        if os.environ.get("GZ_IP") == "127.0.0.1":
            _confine_discovery()
        self._connection = socket.socket(fileno=int(os.environ[wire.SOCKET_VARIABLE]))
        self.handlers: dict[wire.Kind, Callable[..., None]] = {wire.Kind.READY: lambda: self.send(wire.Kind.ANSWER)}
        self.positions: Floats | None = None
        """In lock step, the poses at the caller's time, which may fall between two steps of the physics."""

    @property
    def asked(self) -> bool:
        return bool(select.select([self._connection], [], [], 0)[0])

    def serve(self) -> None:
        """Wait for one message and act on it."""
        try:
            kind, parts = wire.receive(self._connection)
        except ConnectionError:
            os._exit(0)  # The caller has gone, and a plug-in has no other way to end the server.
        self.handlers[kind](*parts)

    def send(self, kind: wire.Kind, *parts: bytes) -> None:
        wire.send(self._connection, kind, *parts)


session = functools.cache(Session)
