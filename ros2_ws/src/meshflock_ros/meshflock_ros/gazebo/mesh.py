"""The caller's end of the comms plug-in."""

from collections.abc import Sequence

import numpy as np

from meshflock.core.arrays import Floats, Ints
from meshflock.radio.channel import Passage
from meshflock.radio.traffic import Transmission
from meshflock.scenario.scenario import Scenario
from meshflock_ros.gazebo.server import Server
from meshflock_ros.gazebo.wire import Kind
from meshflock_ros.gazebo.world_file import WorldFile


def add_comms(world: WorldFile, scenario: Scenario, names: Sequence[str]) -> None:
    world.add_python_system(
        "comms",
        names=names[: len(scenario.formation)],
        ranges_m=scenario.fleet.ranges_m.tolist(),
        radio=scenario.settings.radio.model_dump(mode="json"),
        seed=scenario.settings.seed,
    )


class GazeboMesh:
    def __init__(self, server: Server, uavs: int) -> None:
        self._server, self._listeners = server, np.arange(uavs)

    def carry(self, phase: int, sent: Sequence[Transmission], senders: Ints, positions: Floats) -> Passage:
        """The caller's `positions` play no part."""
        frames = (each.frame for each in sent)
        fates, rows = self._server.ask(Kind.CARRY, b"%d" % phase, senders.astype(np.int64).tobytes(), *frames)
        # Copies, because compiled code would be compiled anew for read-only arrays.
        table = np.frombuffer(fates, np.int8).reshape(-1, len(self._listeners)).copy()
        return Passage(table, np.frombuffer(rows, np.int64).copy(), self._listeners, 1)
