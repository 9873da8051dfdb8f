"""One real program with its autopilot, on a disk that fills."""

import random
from pathlib import Path

import numpy as np
import pytest

from deploy.airfield import ORIGIN
from deploy.linked import free_ports
from deploy.programs.crew import Crew, inbox_of
from deploy.programs.switch import need_namespaces
from deploy.stand_in import OFFBOARD
from meshflock.deploy.programs.control import ask
from meshflock.deploy.programs.deployment import deploy
from sim.flying import scenario

FIRST_INSTANCE = 240


def test_a_full_disk_stops_the_record_but_not_the_flight(running, tmp_path):
    need_namespaces()
    addresses = {
        name: {"port": 14580 + instance, "system_id": instance + 1}
        for instance, name in enumerate("ab", FIRST_INSTANCE)
    }
    mission = scenario(
        {"positions": {"a": [0, 0, 4], "b": [15, 0, 4]}},
        {"speed_m_s": 3},
        origin=dict(zip(("latitude_deg", "longitude_deg", "altitude_m"), ORIGIN, strict=True)),
        link=free_ports(),
        px4={"vehicles": addresses},
    )
    a, b, _ = bundles = deploy(mission, tmp_path / "bundles").bundles
    tower = running(
        FIRST_INSTANCE, np.array([[0.0, 0, 0], [15, 0, 0]]), PX4_PARAM_COM_OBL_RC_ACT=5, PX4_PARAM_COM_OF_LOSS_T=2
    )
    # The first UAV's bundle is a small disk that only its program sees.
    script = 'cp -a "$0" "$0.copy" && mount -t tmpfs -o size=100m disk "$0" && cp -a "$0.copy/." "$0" && exec "$@"'
    with Crew(bundles, lambda node: ["unshare", "--mount", "sh", "-c", script, a] * (node == 0)) as crew:
        crew.start()
        crew.fly()
        disk = Path(f"/proc/{crew.processes[0].pid}/root{a}")
        with pytest.raises(OSError, match="No space"), (disk / "ballast").open("wb", buffering=0) as ballast:
            ballast.writelines(iter(lambda: bytes(4096), None))
        (b / "outbox" / "photo").write_bytes(photo := random.Random(1).randbytes(50_000))
        crew.until(lambda status: status["settled"] or status["files"])
        crew.ask("go-to", "a", "-6", "0", "5")
        crew.until(lambda _: np.abs(tower.positions[0] - (-6, 0, 5)).max() < 0.5)
        assert not ask(disk)["recording"]
        assert not inbox_of(disk)

        (disk / "ballast").unlink()
        crew.until(lambda _: inbox_of(disk) == {"photo": photo} and ask(disk)["recording"])
        assert [vehicle.modes for vehicle in tower.vehicles] == [[OFFBOARD]] * 2, "a gap in the setpoints"
