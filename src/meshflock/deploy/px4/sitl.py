"""PX4 SITL instances: where they are installed, and how one is started and stopped."""

import contextlib
import os
import signal
import socket
from collections.abc import Mapping
from pathlib import Path

from meshflock.core.arrays import Floats
from meshflock.core.errors import BackendError, InputError
from meshflock.core.processes import how_it_ended, last_words, start_tied
from meshflock.scenario.sections.px4 import Address

X500_IN_GAZEBO = {"PX4_SYS_AUTOSTART": "4001", "PX4_GZ_STANDALONE": "1"}
_FIRST_PORT, _FIRST_STATION_PORT = 14580, 18570
# It would be deleted with the folder. Versions differ in which of these they read.
_NO_FLIGHT_LOG = {"PX4_PARAM_SDLOG_MODE": "-1", "PX4_PARAM_SDLOG_BACKEND": "0"}
# PX4 finds this on the PATH before its own, which opens five links and sends thousands of messages a second.
_LINKS = f"""\
mavlink start -x -u $(({_FIRST_PORT} + px4_instance)) -o 14549 -m custom -r 400000
mavlink start -x -u $(({_FIRST_STATION_PORT} + px4_instance)) -m minimal -r 400000
"""


def find_build(folder: Path) -> Path:
    """The folder that holds bin/px4 and etc/."""
    for build in folder, folder / "build" / "px4_sitl_default":
        if os.access(build / "bin" / "px4", os.X_OK) and (build / "etc").is_dir():
            return build.resolve()
    raise InputError(
        f"{folder} holds no PX4 SITL. Give the folder that has bin/px4 and etc/, "
        "or a PX4 checkout in which `make px4_sitl` has been run."
    )


def find_models(folder: Path) -> Path:
    """The folder of PX4's Gazebo models, which lies in the checkout that holds the build."""
    build = find_build(folder)
    for checkout in build, *build.parents[:2]:
        if ((models := checkout / "Tools" / "simulation" / "gz" / "models") / "x500").is_dir():
            return models
    raise InputError(
        f"{folder} has no Tools/simulation/gz/models/x500, which Gazebo needs. In PX4's checkout, run: "
        "git submodule update --init Tools/simulation/gz"
    )


def address_of(instance: int) -> Address:
    return Address(port=_FIRST_PORT + instance, system_id=instance + 1)


def built_in_physics(place: Floats) -> dict[str, str]:
    """The environment of an instance that simulates its own quadrotor, standing at this place."""
    home = {f"PX4_HOME_{name}": f"{value:.8f}" for name, value in zip(("LAT", "LON", "ALT"), place, strict=True)}
    # With its default drag, five times this, the quadrotor cannot pass 10 m/s.
    return {"PX4_SIMULATOR": "sihsim", "PX4_SIM_MODEL": "sihsim_quadx", "PX4_PARAM_SIH_KDV": "0.2", **home}


class Instance:
    """It works in a new folder, so it starts from PX4's defaults. Start it from the main thread, which it dies with."""

    def __init__(self, build: Path, number: int, folder: Path, environment: Mapping[str, str]) -> None:
        _require_unused(number)
        folder.mkdir()
        (folder / "px4-rc.mavlink").write_text(_LINKS)
        variables = {name: value for name, value in os.environ.items() if not name.startswith("PX4_")}
        variables.update(_NO_FLIGHT_LOG, **environment)
        variables["PATH"] = os.pathsep.join((str(folder), variables.get("PATH", os.defpath)))
        self._log = folder / "console.log"
        command = build / "bin" / "px4", "-d", "-i", str(number), "-w", folder, build / "etc"
        with self._log.open("ab") as log:
            self._process = start_tied(command, log, variables)
        self._killed = False

    def death(self) -> str | None:
        """A clause that says how it ended, if it has and `kill` was not the cause."""
        if self._killed or (status := self._process.poll()) is None:
            return None
        self.kill()
        if status < 0:
            return how_it_ended(status)
        return f"{how_it_ended(status)} after saying {last_words(self._log)!r}"

    def kill(self) -> None:
        """With its start-up script, if that still runs."""
        if not self._killed:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            self._killed = True


def _require_unused(number: int) -> None:
    """Or we would take somebody else's autopilot for our own."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        try:
            probe.bind(("127.0.0.1", address_of(number).port))
        except OSError:
            raise BackendError(
                f"PX4 instance {number} seems to be running, since UDP port {address_of(number).port} is in use. "
                "Stop it, raise px4.first_instance, or leave out --px4 to fly what is running."
            ) from None
