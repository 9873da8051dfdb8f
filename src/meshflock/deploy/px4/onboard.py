"""PX4 as a guard's airframe. A thread of its own streams the setpoints, so a busy program leaves no gap in them."""

import asyncio
import contextlib
import math
import threading
import time
from collections.abc import Callable, Iterator

import numpy as np

from meshflock.core.arrays import Floats
from meshflock.core.errors import BackendError, InputError
from meshflock.core.guidance import Reference, along_route
from meshflock.core.motion import lengths
from meshflock.deploy.field.airframe import Control, State
from meshflock.deploy.field.route import RouteClock
from meshflock.deploy.px4.autopilot import PERIOD_S, Mode, until
from meshflock.deploy.px4.course import UNCARRIED
from meshflock.deploy.px4.link import Link
from meshflock.deploy.px4.stream import locate, steer, stream
from meshflock.deploy.px4.tracking import TRACKING_ERROR_M
from meshflock.deploy.px4.vehicle import Vehicle
from meshflock.safety.geometry import Vector, vector
from meshflock.scenario.geodesy import Frame
from meshflock.scenario.journey import Journey
from meshflock.scenario.scenario import Scenario
from meshflock.sim.plant import Craft

_STEP_S = 10.0
_RECHECK_S = 5.0
_FIRST_WORD_S = 2.0
_JUMP_M = 0.1
_AT_M = TRACKING_ERROR_M / 2


class Px4Airframe:
    """The guard's calls leave wishes, which the thread carries out. The lock is over the course and the route."""

    def __init__(self, scenario: Scenario, row: int, link: Link, clock: Callable[[], float]) -> None:
        craft = Craft.of(scenario)
        self._vehicle = Vehicle(craft.ids[row], link, None, float(craft.speeds_m_s[row]), _STEP_S)
        self._autopilot, self._frame, self._clock = self._vehicle.autopilot, Frame.at(scenario.origin), clock
        self._journey = craft.journey if craft.on_route[row] and craft.journey.moves else None
        self._hung_s, self._lock = scenario.settings.failsafes.hung_s, threading.Lock()
        self._route: Journey | None = None
        self._route_motion, self._carried = UNCARRIED, True
        self._goal: Floats | None = None
        self._wants_to_arm = self._wants_to_land = self._is_ours = self._lapsed = self._closed = False
        self._complaint = "is being checked"
        self._looked_at = self._ticked_at = time.monotonic()
        self._failure: Exception | None = None
        self._thread = threading.Thread(target=self._run, name="px4", daemon=True)

    def open(self) -> None:
        """Waits a moment for the autopilot, so that a vehicle in the air is not first taken to be on the ground."""
        self._thread.start()
        deadline = time.monotonic() + _FIRST_WORD_S
        while self._autopilot.mode is None and time.monotonic() < deadline:
            time.sleep(PERIOD_S)

    def close(self) -> None:
        self._closed = True
        self._thread.join()

    def state(self, now: float) -> State:
        if self._failure:
            raise BackendError(f"the thread that streams setpoints has died: {self._failure!r}.") from self._failure
        vehicle, autopilot = self._vehicle, self._autopilot
        with self._lock:
            self._looked_at = time.monotonic()
            located = autopilot.mode is not None and autopilot.located_at > -math.inf
            place = vehicle.position if located else np.zeros(3)
            target, at_rest = place - self._route_motion.positions, not autopilot.armed
            if self._is_ours and vehicle.streaming and self._carried:
                course, position = vehicle.course, target
                target = course.target if self._goal is None else self._goal
                at_rest = course.arrived and max(math.dist(target, each) for each in (position, course.target)) < _AT_M
        ours = (self._is_ours and not vehicle.mishap) or not autopilot.armed
        by_pilot = not (autopilot.in_failsafe or self._lapsed or autopilot.mode in (Mode.OFFBOARD, Mode.LAND))
        return State(
            vector(place),
            vector(target),
            at_rest,
            autopilot.armed,
            descending=autopilot.armed and ours and self._wants_to_land,
            fix_age_s=self._looked_at - autopilot.located_at if located else math.inf,
            battery_percent=autopilot.battery_percent,
            control=Control.OURS if ours else Control.PILOT if by_pilot else Control.AUTOPILOT,
            complaint=self._complaint,
        )

    def take_off(self, now: float, target: Vector) -> None:
        self._goal, self._wants_to_arm, self._wants_to_land = np.array(target), True, False

    def fly_to(self, now: float, target: Vector) -> None:
        if self._is_ours:
            self._goal, self._wants_to_land = np.array(target), False

    def halt(self, now: float) -> Vector:
        with self._lock:
            self._wants_to_land = False
            return vector(self._brake())

    def land(self, now: float) -> None:
        if self._is_ours:
            self._goal, self._wants_to_land = None, True

    def follow(self, now: float, route: RouteClock) -> None:
        with self._lock:
            self._carry()
            before, self._route = self._route_motion, route.timed(self._journey) if self._journey else None
            self._carry()
            jump = before.positions - self._route_motion.positions
            if self._vehicle.streaming and self._carried and lengths(jump) > _JUMP_M:
                self._goal = self._vehicle.course.target if self._goal is None else self._goal
                self._vehicle.course.halt(UNCARRIED._replace(positions=jump))

    def _brake(self) -> Floats:
        vehicle, self._goal, self._wants_to_arm = self._vehicle, None, False
        if not (vehicle.streaming and self._carried):
            return vehicle.position - self._route_motion.positions
        vehicle.course.halt(UNCARRIED)
        return vehicle.course.target

    def _carry(self) -> None:
        if route := self._route:
            moved = along_route(route.times_s, route.offsets, self._clock())
            self._route_motion = Reference(moved.positions[0] + route.offsets[0], *(rows[0] for rows in moved[1:]))

    def _tick(self) -> None:
        vehicle, now = self._vehicle, time.monotonic()
        with self._lock:
            if self._is_ours and vehicle.streaming:
                gap_s = now - min(self._ticked_at, self._autopilot.located_at) + PERIOD_S
                self._lapsed = gap_s > vehicle.limits.setpoint_gap_s
            self._ticked_at = now
            locate([vehicle], self._frame)
            self._carry()
            if self._goal is not None and now - self._looked_at > self._hung_s:
                self._brake()
            elif self._goal is not None and self._is_ours and vehicle.streaming and self._carried:
                vehicle.course.fly_to(self._goal)
            steer([vehicle], self._frame, lambda _: self._route_motion if self._carried else UNCARRIED)

    def _run(self) -> None:
        async def together() -> None:
            jobs = stream([self._vehicle], self._tick), self._supervise(), until(lambda: self._closed)
            done, _ = await asyncio.wait(map(asyncio.create_task, jobs), return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()

        try:
            asyncio.run(together())
        except Exception as error:
            self._failure = error

    async def _supervise(self) -> None:
        vehicle, autopilot = self._vehicle, self._autopilot
        while not await until(lambda: autopilot.mode is not None, _FIRST_WORD_S):
            self._complaint = vehicle.silence
        self._lapsed = autopilot.armed
        while True:
            vehicle.forgive()
            await (self._take_back() if autopilot.armed else self._wait_for_the_start())
            if self._is_ours:
                await self._fly()
            self._is_ours = self._wants_to_land = False
            self._goal = self._goal if self._wants_to_arm else None
            if autopilot.armed:
                self._complaint = vehicle.mishap or "is armed, and somebody else is flying it"
                await until(lambda: not autopilot.armed or self._lapsed)

    async def _wait_for_the_start(self) -> None:
        """The checks are made again every few seconds, so a cure is seen, and so is an autopilot that has rebooted."""
        vehicle, autopilot, self._lapsed = self._vehicle, self._autopilot, False
        await vehicle.check()
        await vehicle.check_battery_failsafe()
        if autopilot.mode == Mode.OFFBOARD and not autopilot.armed:
            await vehicle.hold()  # PX4 goes back to offboard mode when it disarms, and could not arm there.
        deadline = time.monotonic() + _RECHECK_S
        while time.monotonic() < deadline and not autopilot.armed:
            refusal = "would not arm, by its autopilot's own checks" + autopilot.last_words
            self._complaint = vehicle.mishap or ("" if autopilot.may_arm else refusal)
            if self._wants_to_arm:
                await self._arm()
                return
            await asyncio.sleep(PERIOD_S)

    async def _arm(self) -> None:
        vehicle = self._vehicle
        self._carried = True
        await vehicle.engage(self._route_motion)
        if self._wants_to_arm and not vehicle.mishap:
            self._is_ours = True
            await vehicle.arm()
        if not self._wants_to_arm and self._autopilot.on_ground and self._goal is None:
            self._is_ours = False
            await vehicle.touch_down()
        self._wants_to_arm = False
        if vehicle.mishap and not self._autopilot.armed:
            self._complaint, self._is_ours = vehicle.mishap, False
            await until(lambda: self._autopilot.armed, _STEP_S)  # For the operator to read.

    async def _take_back(self) -> None:
        """No mode is asked for. PX4 goes back to offboard mode by itself if it lacked nothing but our setpoints."""
        vehicle, autopilot = self._vehicle, self._autopilot
        if not self._lapsed:
            return
        self._complaint = "is being taken back from its autopilot"
        await vehicle.check()
        if vehicle.mishap and time.monotonic() - autopilot.heard_at > _FIRST_WORD_S:
            return  # The link is still down, so there will be another try.
        waits = autopilot.mode == Mode.OFFBOARD or (autopilot.in_failsafe and autopilot.mode == Mode.HOLD)
        if waits and not autopilot.on_ground:
            self._carried, self._goal = True, None
            self._is_ours = await vehicle.offer_setpoints(self._route_motion)
        self._lapsed = False

    async def _fly(self) -> None:
        vehicle, autopilot, self._complaint = self._vehicle, self._autopilot, ""
        while True:
            await until(lambda: vehicle.mishap or self._wants_to_land)
            if vehicle.mishap:
                return
            with self._lock:
                vehicle.course.halt(self._route_motion)
                self._carried = False
            await until(lambda: vehicle.mishap or not self._wants_to_land or vehicle.has_arrived, _STEP_S)
            if self._wants_to_land:
                await vehicle.begin_landing()
                await until(lambda: vehicle.mishap or not self._wants_to_land or autopilot.on_ground)
            if vehicle.mishap or autopilot.on_ground:
                await vehicle.touch_down()
                return
            self._carried = True
            await vehicle.take_over(self._route_motion)


@contextlib.contextmanager
def open_airframe(scenario: Scenario, row: int, clock: Callable[[], float] = time.time) -> Iterator[Px4Airframe]:
    """`clock` is the shared one. Leaving the block leaves a vehicle in the air to its own failsafe."""
    name, addresses = scenario.vehicle_ids[row], scenario.settings.px4.vehicles
    if scenario.origin is None:
        raise InputError("a real vehicle needs to know where the scenario is on Earth. Give it an `origin`.")
    if name not in addresses:
        raise InputError(f"px4.vehicles has no address for {name}. Give its `port` or `device`, and its `system_id`.")
    with contextlib.closing(Link(addresses[name])) as link:
        airframe = Px4Airframe(scenario, row, link, clock)
        airframe.open()
        with contextlib.closing(airframe):
            yield airframe
