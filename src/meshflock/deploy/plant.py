"""PX4 vehicles as a mission's plant, on the wall clock."""

import contextlib
import select
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from meshflock.core.arrays import Floats, Ints
from meshflock.core.errors import BackendError, InputError, did_you_mean
from meshflock.core.extras import require_mavlink
from meshflock.core.processes import module_command
from meshflock.core.wording import counted, listed
from meshflock.deploy.px4.orders import Entry, Manifest, Order, Report
from meshflock.deploy.px4.sitl import address_of, built_in_physics, find_build
from meshflock.deploy.transit import free_columns, rules_of
from meshflock.radio.channel import ChannelModel
from meshflock.scenario.geodesy import Frame
from meshflock.scenario.scenario import Scenario
from meshflock.scenario.sections.px4 import MAX_AUTOPILOTS, Address, Px4
from meshflock.sim.plant import Craft

# Positions change no more often than this.
_FRESH_S = 0.04


class Simulator(NamedTuple):
    """One that the instances fly in, in place of PX4's built-in physics."""

    environments: Sequence[Mapping[str, str]]
    """By row, the variables that attach an instance to it."""
    mesh: ChannelModel
    require_alive: Callable[[], None]


class Px4Plant:
    """Time 0 is the first `advance`. Until then the vehicles hover at their starts."""

    def __init__(self, manifest: Manifest, simulator: Simulator | None) -> None:
        self._manifest, self._simulator = manifest, simulator
        self.mesh = simulator.mesh if simulator else None
        self.positions = np.zeros((len(manifest.entries), 3))
        self._began_at: float | None = None
        self._reported_at = 0.0
        self._mishaps: dict[int, str] = {}
        self._told: set[int] = set()
        self._process = subprocess.Popen(
            module_command("meshflock.deploy.px4.flight"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # A terminal's Ctrl-C is for the caller alone: the vehicles still have to be brought down.
            start_new_session=True,
        )
        assert self._process.stdin
        assert self._process.stdout
        self._orders, self._reports = self._process.stdin, self._process.stdout

    def launch(self) -> None:
        print(f"Bringing {counted(len(self.positions), 'PX4 vehicle')} to the start.", file=sys.stderr)
        self._send(self._manifest)
        self._take(self._reports.readline())

    def advance(self, t: float) -> float:
        if self._began_at is None:
            self._began_at = time.monotonic()
            self._send(Order(verb="begin"))
        late_s = time.monotonic() - self._began_at - t
        time.sleep(max(-late_s, 0.0))
        if time.monotonic() - self._reported_at > _FRESH_S:
            self._send(Order(verb="report"))
            if not select.select([self._reports], [], [], self._manifest.timeout_s)[0]:
                self._process.kill()
            self._take(self._reports.readline())
        return max(late_s, 0.0)

    def command(self, rows: Ints, setpoints: Floats) -> None:
        if not np.isfinite(setpoints).all():
            raise BackendError("a setpoint is not finite, and was not sent.")
        self._send(Order(verb="fly", rows=rows.tolist(), setpoints=setpoints.tolist()))

    def land(self, rows: Ints) -> None:
        self._send(Order(verb="land", rows=rows.tolist()))

    def destroy(self, rows: Ints) -> None:
        self._send(Order(verb="destroy", rows=rows.tolist()))

    def mishaps(self) -> list[tuple[int, str]]:
        news = [(row, how) for row, how in self._mishaps.items() if row not in self._told]
        self._told.update(self._mishaps)
        return news

    def close(self) -> str | None:
        """Wait until the vehicles are safe, and return any failure. Ctrl-C meanwhile turns a landing into a hold."""
        if self._manifest.ending != "hold" and self._began_at is not None:
            print("Bringing the vehicles down. Ctrl-C leaves them holding instead.", file=sys.stderr)
        with self._process:
            try:
                with contextlib.suppress(BrokenPipeError):
                    self._orders.close()
                lines = self._reports.readlines()
            except BaseException:
                self._process.terminate()
                self._process.wait()
                raise
        return Report.model_validate_json(lines[-1]).failure if lines else None

    def _send(self, message: BaseModel) -> None:
        with contextlib.suppress(BrokenPipeError):  # The next report tells of it.
            self._orders.write(message.model_dump_json().encode() + b"\n")
            self._orders.flush()

    def _take(self, line: bytes) -> None:
        if self._simulator:
            self._simulator.require_alive()
        if not line:
            raise BackendError("the process that streams setpoints died or hung, so the vehicles' failsafes have them.")
        report = Report.model_validate_json(line)
        if report.failure:
            raise BackendError(report.failure)
        self.positions, self._mishaps, self._reported_at = np.array(report.positions), report.mishaps, time.monotonic()


@contextlib.contextmanager
def open_px4(
    scenario: Scenario,
    craft: Craft,
    sitl: Path | None,
    timeout_s: float,
    simulator: Simulator | None = None,
) -> Iterator[Px4Plant]:
    """Vehicles that hover at their starts, and that are held or landed however the block is left.

    With `sitl`, instances are started and stopped; without, running autopilots are flown. `timeout_s` is for each step
    of each vehicle. Raises InputError before anything starts, and BackendError naming the vehicles that failed.
    """
    plant = Px4Plant(_manifest(scenario, craft, sitl, timeout_s, simulator), simulator)
    try:
        plant.launch()
        yield plant
    except BaseException:
        if failure := plant.close():
            print(failure, file=sys.stderr)
        raise
    if failure := plant.close():
        raise BackendError(failure)


def require_px4(scenario: Scenario, sitl: Path | None) -> None:
    """Raise InputError unless `open_px4` could start."""
    require_mavlink()
    addresses(scenario.settings.px4, scenario.vehicle_ids, sitl)
    if sitl:
        find_build(sitl)


def pads(scenario: Scenario, craft: Craft) -> Floats:
    """Where simulated vehicles are set down: beneath their starts, or beside where another has that spot."""
    return free_columns(craft.starts, np.zeros((0, 3)), rules_of(scenario)) * (1, 1, 0)


def addresses(settings: Px4, ids: Sequence[str], sitl: Path | None) -> list[Address]:
    if sitl or not settings.vehicles:
        if settings.first_instance + len(ids) > MAX_AUTOPILOTS:
            raise InputError(
                f"{len(ids)} vehicles from px4.first_instance {settings.first_instance} on need more than MAVLink's "
                f"{MAX_AUTOPILOTS} system ids. Fly fewer, or use another back end."
            )
        return [address_of(settings.first_instance + row) for row in range(len(ids))]
    for name in settings.vehicles:
        if name not in ids:
            raise InputError(f"px4.vehicles names {name!r}, which is not a vehicle. {did_you_mean(name, ids)}")
    if missing := [name for name in ids if name not in settings.vehicles]:
        raise InputError(f"px4.vehicles has no address for {listed(missing)}. Give every vehicle's, or none.")
    chosen = [settings.vehicles[name] for name in ids]
    systems = [address.system_id for address in chosen]
    if twins := [name for name, system in zip(ids, systems, strict=True) if systems.count(system) > 1]:
        raise InputError(f"in px4.vehicles, {listed(twins)} share system ids. Give each its own MAV_SYS_ID.")
    return chosen


def _manifest(
    scenario: Scenario,
    craft: Craft,
    sitl: Path | None,
    timeout_s: float,
    simulator: Simulator | None,
) -> Manifest:
    require_px4(scenario, sitl)
    settings, environments = scenario.settings.px4, simulator.environments if simulator else None
    if sitl and not simulator:
        environments = [built_in_physics(place) for place in Frame.at(scenario.origin).places(pads(scenario, craft))]
    entries = [
        Entry(
            name=craft.ids[row],
            start=craft.starts[row].tolist(),
            speed_m_s=craft.speeds_m_s[row],
            on_route=bool(craft.on_route[row]),
            address=address,
            environment=dict(environments[row]) if environments else {},
        )
        for row, address in enumerate(addresses(settings, craft.ids, sitl))
    ]
    return Manifest(
        entries=entries,
        route_times_s=craft.journey.times_s.tolist(),
        route_offsets=craft.journey.offsets.tolist(),
        rules=rules_of(scenario),
        origin=settings.origin,
        reach_m=settings.reach_m,
        ending=settings.ending or ("hold" if sitl else "land"),
        build=find_build(sitl) if sitl else None,
        timeout_s=timeout_s,
    )
