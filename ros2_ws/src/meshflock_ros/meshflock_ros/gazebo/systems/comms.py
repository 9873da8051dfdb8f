"""The system plug-in that decides, from Gazebo's poses, which UAV decodes which mesh frame."""

from typing import Any

import numpy as np
from gz.sim8 import EntityComponentManager, Link, UpdateInfo

from meshflock.radio.mesh_channel import mesh_channel
from meshflock.radio.traffic import Channel, Transmission
from meshflock.scenario.settings import Radio
from meshflock_ros.gazebo.systems.session import find_links, read_poses, read_setup, session
from meshflock_ros.gazebo.wire import Kind


class Comms:
    def configure(self, _entity: int, element: Any, ecm: EntityComponentManager, _events: object) -> None:
        setup = read_setup(element)
        self._names, self._ecm, self._session = setup["names"], ecm, session()
        self._links: list[Link] = []
        self._channel = mesh_channel(Radio(**setup["radio"]), np.array(setup["ranges_m"]), setup["seed"])
        self._session.handlers[Kind.CARRY] = self._carry

    def pre_update(self, _info: UpdateInfo, ecm: EntityComponentManager) -> None:
        self._links = self._links or find_links(ecm, self._names)
        # In lock step the flight plug-in holds the physics, and passes the frames on as it waits.
        while Kind.ADVANCE not in self._session.handlers and self._session.asked:
            self._session.serve()

    def _carry(self, phase: bytes, nodes: bytes, *frames: bytes) -> None:
        positions = self._session.positions
        if positions is None:
            positions = read_poses(self._ecm, self._links)[0].copy()
        senders = np.frombuffer(nodes, np.int64).copy()
        sent = [Transmission(Channel.MESH, *each) for each in zip(senders.tolist(), frames, strict=True)]
        passage = self._channel.carry(int(phase), sent, senders, positions)
        self._session.send(Kind.ANSWER, passage.fates.tobytes(), passage.row_of_frame.tobytes())


get_system = Comms
