"""Our quadrotors in a Gazebo server, in lock step with the caller."""

import contextlib
from collections.abc import Iterator

import numpy as np

from meshflock.core.arrays import Floats, Ints
from meshflock.scenario.scenario import Scenario
from meshflock.sim.plant import Craft, Plant
from meshflock_ros.gazebo.airframe import Airframe
from meshflock_ros.gazebo.installation import gazebo_environment
from meshflock_ros.gazebo.mesh import GazeboMesh, add_comms
from meshflock_ros.gazebo.models import add_halo, model_name, quadrotor
from meshflock_ros.gazebo.server import Server, open_server
from meshflock_ros.gazebo.wire import Kind
from meshflock_ros.gazebo.world_file import WorldFile
from meshflock_ros.options import read_options

_HALOS_ACROSS = 200


class GazeboPlant:
    def __init__(self, server: Server, uavs: int, craft: Craft) -> None:
        self._server, self.mesh, self.positions = server, GazeboMesh(server, uavs), craft.starts
        self._strayed = self._reported = np.zeros(len(craft.ids), np.bool_)
        self.advance(0.0)

    def advance(self, t: float) -> float:
        positions, strayed = self._server.ask(Kind.ADVANCE, repr(float(t)).encode())
        self.positions, self._strayed = np.frombuffer(positions).reshape(-1, 3).copy(), np.frombuffer(strayed, np.bool_)
        return 0.0

    def command(self, rows: Ints, setpoints: Floats) -> None:
        self._server.tell(Kind.COMMAND, _packed(rows), setpoints.astype(np.float64).tobytes())

    def land(self, rows: Ints) -> None:
        self._server.tell(Kind.LAND, _packed(rows))

    def destroy(self, rows: Ints) -> None:
        self._server.tell(Kind.DESTROY, _packed(rows))

    def mishaps(self) -> list[tuple[int, str]]:
        rows, self._reported = (self._strayed & ~self._reported).nonzero()[0], self._strayed
        return [(row, "hit something that kept it from its path") for row in rows.tolist()]


def _packed(rows: Ints) -> bytes:
    return rows.astype(np.int64).tobytes()


@contextlib.contextmanager
def open_gazebo(scenario: Scenario, craft: Craft, world: str | None, gui: bool, timeout_s: float) -> Iterator[Plant]:
    """`world` is a bundled world's name or an SDF file. Raises InputError before anything starts, or BackendError."""
    airframe, file, network = Airframe.of(scenario), WorldFile(world), read_options().network
    environment = gazebo_environment([file.folder], network)
    names = [model_name(each) for each in craft.ids]
    file.set_physics(airframe.step_s, real_time=False)
    file.lower_ground(min(float(craft.starts[:, 2].min()), scenario.floor_m - airframe.span_m))
    file.show(scenario, craft.starts, gui)
    halo_m = float(np.ptp(craft.starts, axis=0).max()) / _HALOS_ACROSS
    for name, start in zip(names, craft.starts, strict=True):
        model = quadrotor(name, start, airframe.scale)
        if gui and halo_m > airframe.span_m:
            add_halo(model, halo_m)
        file.add_model(model)
    add_comms(file, scenario, names)
    file.add_python_system(
        "flight",
        names=names,
        scale=airframe.scale,
        starts=craft.starts.tolist(),
        speeds_m_s=craft.speeds_m_s.tolist(),
        on_route=craft.on_route.tolist(),
        route_times_s=craft.journey.times_s.tolist(),
        route_offsets=craft.journey.offsets.tolist(),
        route_speed_m_s=craft.journey.speed_m_s,
    )
    with open_server(file.text(), environment, not network, gui, timeout_s) as server:
        yield GazeboPlant(server, len(scenario.formation), craft)
