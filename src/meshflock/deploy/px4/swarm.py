"""Flies all the vehicles: the stream of setpoints, the launch, the mission's orders and the ending."""

import asyncio
import time
from collections.abc import Coroutine, Iterable
from typing import Any

import numpy as np

from meshflock.core.arrays import Floats
from meshflock.core.errors import BackendError, MeshflockError
from meshflock.core.guidance import Reference, along_route
from meshflock.deploy import transit
from meshflock.deploy.px4.autopilot import PERIOD_S, Mode, until
from meshflock.deploy.px4.course import UNCARRIED
from meshflock.deploy.px4.orders import Manifest
from meshflock.deploy.px4.stream import locate, steer, stream
from meshflock.deploy.px4.vehicle import Vehicle
from meshflock.scenario.airspace import ON_GROUND_M
from meshflock.scenario.geodesy import Frame
from meshflock.scenario.sections.px4 import Ending

_MOST_NAMED = 3


class Swarm:
    def __init__(self, manifest: Manifest, vehicles: list[Vehicle]) -> None:
        self._manifest, self._rules, self.vehicles = manifest, manifest.rules, vehicles
        self._frame = Frame.at(manifest.origin)
        self._starts = np.array([entry.start for entry in manifest.entries])
        self._route = np.array(manifest.route_times_s), np.array(manifest.route_offsets)
        self._on_route = {vehicle for vehicle, entry in zip(vehicles, manifest.entries, strict=True) if entry.on_route}
        self._began_at: float | None = None
        self._route_motion = UNCARRIED
        self._pads: dict[Vehicle, Floats] = {}
        self._dismissed: set[Vehicle] = set()
        self._destroyed: set[Vehicle] = set()
        self._descending: set[Vehicle] = set()
        self._spreading = asyncio.Lock()
        self._errands: list[asyncio.Task[None]] = []

    @property
    def positions(self) -> Floats:
        return np.array([vehicle.position for vehicle in self.vehicles])

    @property
    def mishaps(self) -> dict[int, str]:
        rows = enumerate(self.vehicles)
        return {row: vehicle.mishap for row, vehicle in rows if vehicle.mishap and vehicle not in self._destroyed}

    async def stream(self) -> None:
        """Runs beside everything else, for ever."""
        await stream(self.vehicles, self._tick)

    async def launch(self) -> None:
        """Bring every vehicle to its start. None arms until all could."""
        await self._all_must(vehicle.prepare() for vehicle in self.vehicles)
        if self._manifest.origin is None and self._manifest.build is None:
            self._frame = Frame.putting(self.vehicles[0].autopilot.place, self._starts[0] * (1, 1, 0))
        locate(self.vehicles, self._frame)
        targets = transit.launch_targets(self._starts, self.positions)
        self._require_sane(self.positions, targets)
        pads = transit.lined_up(self.positions, targets)
        self._pads = dict(zip(self.vehicles, pads, strict=True))
        waves = await self._plan(self.vehicles, pads, targets)
        await self._all_must(vehicle.engage() for vehicle in self.vehicles)
        for wave in waves:
            await self._all_must(self.vehicles[row].travel(point) for row, point in wave.items())

    def begin(self) -> None:
        self._began_at = time.monotonic()

    def fly(self, row: int, setpoint: Floats) -> None:
        vehicle = self.vehicles[row]
        if vehicle.streaming and vehicle not in self._dismissed:
            # An order to stay at a start on the ground must not bring it back down.
            grounded = abs(setpoint[2]) <= ON_GROUND_M and (setpoint == self._starts[row]).all()
            vehicle.course.fly_to(vehicle.course.target if grounded else setpoint)

    def land(self, row: int) -> None:
        vehicle = self.vehicles[row]
        if vehicle.launched and vehicle not in self._dismissed:
            self._dismissed.add(vehicle)
            self._halt(vehicle)
            self._errands.append(asyncio.create_task(self._land_when_clear(vehicle)))

    def destroy(self, row: int) -> None:
        vehicle = self.vehicles[row]
        if vehicle.instance is None:
            self.land(row)
        elif vehicle not in self._destroyed:
            self._destroyed.add(vehicle)
            self._errands.append(asyncio.create_task(vehicle.crash()))

    async def finish(self, ending: Ending) -> None:
        """Raises BackendError, naming them, if any that were ours until now did not end as asked."""
        for errand in self._errands:
            errand.cancel()
        await asyncio.gather(*self._errands, return_exceptions=True)
        ours, flying = [vehicle for vehicle in self.vehicles if vehicle.launched], self._flying
        try:
            for vehicle in flying:
                self._halt(vehicle)
            if ending == "hold":
                await asyncio.gather(*(self._stop_and_hold(vehicle) for vehicle in ours if vehicle.streaming))
            else:
                descents = [self._descend(vehicle) for vehicle in ours if vehicle not in flying]
                await asyncio.gather(self._land_together(flying, home=ending == "return"), *descents)
        except MeshflockError as error:
            await self.finish("hold")
            raise BackendError(f"{error} The vehicles were left holding.") from None
        self._require(ours)

    @property
    def _flying(self) -> list[Vehicle]:
        return [vehicle for vehicle in self.vehicles if vehicle.launched and vehicle not in self._descending]

    def _tick(self) -> None:
        locate(self.vehicles, self._frame)
        if self._began_at is not None:
            moved = along_route(*self._route, time.monotonic() - self._began_at)
            self._route_motion = Reference(*(rows[0] for rows in moved))
        steer(self.vehicles, self._frame, self._carried)

    def _carried(self, vehicle: Vehicle) -> Reference:
        return self._route_motion if vehicle in self._on_route else UNCARRIED

    def _halt(self, vehicle: Vehicle) -> None:
        vehicle.course.halt(self._carried(vehicle))
        self._on_route.discard(vehicle)

    async def _stop_and_hold(self, vehicle: Vehicle) -> None:
        await vehicle.settle()
        await vehicle.hold()

    async def _descend(self, vehicle: Vehicle, mode: Mode = Mode.LAND) -> None:
        self._descending.add(vehicle)
        await vehicle.land(float(vehicle.position[2] - self._pads[vehicle][2]), mode)

    async def _land_when_clear(self, vehicle: Vehicle) -> None:
        """It hovers while another is beneath it. Once only such vehicles are left, they spread out."""

        def clear() -> bool:
            positions = np.array([other.position for other in self.vehicles if other is not vehicle]).reshape(-1, 3)
            lower = positions[positions[:, 2] < vehicle.position[2] - transit.HOVER_M]
            return (
                transit.level_distance(vehicle.course.target, lower) >= self._rules.separation_m - transit.BENEATH_M / 3
            )

        await vehicle.settle()
        await until(lambda: clear() or self._dismissed.issuperset(self._flying))
        if self._dismissed.issuperset(self._flying):
            async with self._spreading:
                await self._land_together(self._flying, home=False)
        elif vehicle.launched:
            await self._descend(vehicle)

    async def _land_together(self, vehicles: list[Vehicle], home: bool) -> None:
        await asyncio.gather(*(vehicle.settle() for vehicle in vehicles))
        if not (vehicles := [vehicle for vehicle in vehicles if vehicle.launched]):
            return
        sources = np.array([vehicle.course.target for vehicle in vehicles])
        wanted = np.array([self._pads[vehicle] + transit.ABOVE_HOME for vehicle in vehicles]) if home else sources
        targets = transit.free_columns(wanted, self._obstacles(vehicles), self._rules)
        for wave in await self._plan(vehicles, sources, targets):
            await asyncio.gather(*(vehicles[row].travel(point) for row, point in wave.items()))
            if any(vehicle.mishap for vehicle in vehicles):  # The plan counted on each of them.
                await self._land_together(vehicles, home)
                return
        # PX4's own return would fly them all at one height, so it is entered only above home.
        modes = np.where(home & (wanted == targets).all(axis=1), Mode.RETURN, Mode.LAND)
        await asyncio.gather(*map(self._descend, vehicles, map(Mode, modes)))

    def _obstacles(self, vehicles: list[Vehicle]) -> Floats:
        return self.positions[[vehicle not in vehicles for vehicle in self.vehicles]]

    async def _plan(self, vehicles: list[Vehicle], sources: Floats, targets: Floats) -> list[transit.Wave]:
        ground_m = max(pad[2] for pad in self._pads.values())
        obstacles = self._obstacles(vehicles)
        waves = await asyncio.to_thread(transit.plan, sources, targets, obstacles, self._rules, ground_m)
        if waves is None:
            raise BackendError(
                "no way between the ground and the formation keeps the separation, the ceiling and the zones. "
                "Set each vehicle down beneath its start, or raise safety.ceiling_m."
            )
        return waves

    def _require_sane(self, pads: Floats, targets: Floats) -> None:
        for vehicle, pad, target in zip(self.vehicles, pads, targets, strict=True):
            if how := transit.misplacement(pad, target, self._manifest.reach_m):
                vehicle.give_up(how)
        self._require(self.vehicles)

    async def _all_must(self, steps: Iterable[Coroutine[Any, Any, None]]) -> None:
        """Once any vehicle has a mishap, the others' steps are dropped."""
        together = asyncio.gather(*steps)
        try:
            await until(lambda: together.done() or self.mishaps)
            if together.done():
                together.result()
            else:  # Others are likely to fail for the same reason in a moment, and are better named at once.
                await until(together.done, 10 * PERIOD_S)
        finally:
            together.cancel()
            await asyncio.gather(together, return_exceptions=True)
        self._require(self.vehicles)

    def _require(self, vehicles: list[Vehicle]) -> None:
        if problems := [f"vehicle {vehicle.name!r} {vehicle.mishap}." for vehicle in vehicles if vehicle.mishap]:
            more = len(problems) - _MOST_NAMED
            raise BackendError("\n".join(problems[:_MOST_NAMED]) + (f"\n{more} more failed too." if more > 0 else ""))
