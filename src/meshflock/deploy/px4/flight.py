"""`python -m meshflock.deploy.px4.flight`: a process for the links, so that nothing in a mission delays a setpoint.

It reads a Manifest and then Orders. When its input closes, because the run has ended or been killed, it ends the
flight as the manifest says. A request to terminate makes that a hold.
"""

import asyncio
import contextlib
import os
import signal
import sys
import tempfile
from pathlib import Path

import numpy as np

from meshflock.core.errors import MeshflockError
from meshflock.deploy.px4.link import Link
from meshflock.deploy.px4.orders import Manifest, Order, Report
from meshflock.deploy.px4.sitl import Instance
from meshflock.deploy.px4.swarm import Swarm
from meshflock.deploy.px4.vehicle import Vehicle

_LONGEST_LINE = 1 << 24


def _tell(report: Report) -> None:
    with contextlib.suppress(BrokenPipeError):
        os.write(sys.stdout.fileno(), report.model_dump_json().encode() + b"\n")


def _report(swarm: Swarm) -> None:
    _tell(Report(positions=swarm.positions.tolist(), mishaps=swarm.mishaps))


def _vehicles(manifest: Manifest, stack: contextlib.ExitStack) -> list[Vehicle]:
    folder, vehicles = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="meshflock-px4-"))), []
    for entry in manifest.entries:
        link, instance = stack.enter_context(contextlib.closing(Link(entry.address))), None
        if manifest.build:
            number = entry.address.system_id - 1
            instance = Instance(manifest.build, number, folder / str(number), entry.environment)
            stack.callback(instance.kill)
        vehicles.append(Vehicle(entry.name, link, instance, entry.speed_m_s, manifest.timeout_s))
    return vehicles


async def _obey(swarm: Swarm, lines: asyncio.StreamReader) -> None:
    while (line := await lines.readline()).endswith(b"\n"):
        order = Order.model_validate_json(line)
        match order.verb:
            case "begin":
                swarm.begin()
            case "report":
                _report(swarm)
            case "fly":
                for row, setpoint in zip(order.rows, order.setpoints, strict=True):
                    swarm.fly(row, np.array(setpoint))
            case "land" | "destroy":
                for row in order.rows:
                    (swarm.land if order.verb == "land" else swarm.destroy)(row)


async def _launch(swarm: Swarm) -> None:
    await swarm.launch()
    _report(swarm)


async def _mission(swarm: Swarm, manifest: Manifest, lines: asyncio.StreamReader) -> None:
    launch, orders = asyncio.create_task(_launch(swarm)), asyncio.create_task(_obey(swarm, lines))
    try:
        first, _ = await asyncio.wait((launch, orders), return_when=asyncio.FIRST_COMPLETED)
        await first.pop()
        await orders
    except MeshflockError as error:
        _tell(Report(failure=str(error)))
    finally:
        launch.cancel()
        await asyncio.gather(launch, return_exceptions=True)
    await swarm.finish(manifest.ending)


async def _fly() -> None:
    loop, lines = asyncio.get_running_loop(), asyncio.StreamReader(_LONGEST_LINE)
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(lines), sys.stdin)
    manifest = Manifest.model_validate_json(await lines.readline())
    with contextlib.ExitStack() as stack:
        swarm = Swarm(manifest, _vehicles(manifest, stack))
        stream, mission = asyncio.create_task(swarm.stream()), asyncio.create_task(_mission(swarm, manifest, lines))
        loop.add_signal_handler(signal.SIGTERM, mission.cancel)
        await asyncio.wait((stream, mission), return_when=asyncio.FIRST_COMPLETED)
        if stream.done():
            stream.result()
        await (swarm.finish("hold") if mission.cancelled() else mission)


if __name__ == "__main__":
    try:
        asyncio.run(_fly())
    except MeshflockError as error:
        _tell(Report(failure=str(error)))
