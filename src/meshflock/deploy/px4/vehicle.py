"""Our control of one vehicle: how it is gained, used, and given up for good."""

import asyncio
import time
from collections.abc import Coroutine
from typing import Any

import numpy as np

from meshflock.core.arrays import Floats
from meshflock.core.errors import BackendError
from meshflock.core.guidance import Reference
from meshflock.core.motion import lengths
from meshflock.deploy.px4.autopilot import Autopilot, Mode, until
from meshflock.deploy.px4.course import UNCARRIED, Course
from meshflock.deploy.px4.link import Link
from meshflock.deploy.px4.parameters import (
    UNATTENDED_FAILSAFES,
    Limits,
    checked_limits,
    configure_simulated,
    require_safe,
)
from meshflock.deploy.px4.sitl import Instance

ARRIVED_M = 0.5
_SILENCE_S = 5.0
# A failsafe that was about to act when setpoints came back shows within the first of these.
_PROOF_S, _OFFER_S = 0.7, 3.0
# A flight that is slower than this share of its speed is stuck.
_CRAWL = 0.25
_LANDING_M_S = 0.7
_MODE_NAMES = {mode.value: f"{mode.name.lower()} mode" for mode in Mode}


class Vehicle:
    """A step that fails or takes too long sets `mishap`. It is then only listened to, and steps return at once."""

    limits: Limits
    course: Course

    def __init__(self, name: str, link: Link, instance: Instance | None, speed_m_s: float, timeout_s: float) -> None:
        self.name, self.instance, self.speed_m_s, self._timeout_s = name, instance, speed_m_s, timeout_s
        self.autopilot = Autopilot(link, self._judge_heartbeat)
        self.position = np.zeros(3)
        self.mishap: str | None = None
        self.streaming = False
        self.launched = False
        """From the order to arm until it has landed, or been left to hold."""
        self._modes: tuple[Mode, ...] = ()
        self._must_be_armed = self._watched = False
        self._heading_rad = self._steered_at = 0.0
        self._steps: set[asyncio.Task[object]] = set()

    @property
    def silence(self) -> str:
        """A clause for an autopilot that has not been heard."""
        link, stranger = self.autopilot.link, self.autopilot.stranger
        if stranger:
            cure = f"System {stranger} answers there"
        elif link.address.device:
            cure = f"Check the cable, and that MAVLink runs on that port at {link.address.baud} baud"
        else:
            cure = "Start it, or restart it if another program spoke to it first; --px4 DIR starts SITL"
        return f"never answered at {link} as system {link.address.system_id}. {cure}"

    @property
    def has_arrived(self) -> bool:
        return bool(self.course.arrived and lengths(self.course.target - self.position) < ARRIVED_M)

    async def prepare(self) -> None:
        """Find it, check it and learn where it is. Nothing here moves it."""
        autopilot = self.autopilot
        await until(lambda: autopilot.mode is not None or self.mishap, self._timeout_s)
        if autopilot.mode is None:
            self.give_up(self.silence)
        elif autopilot.armed:
            self.give_up("is armed already, so somebody else may be flying it. Land and disarm it")
        await self.check()

    async def check(self) -> None:
        await self._step("pass its checks", self._check())
        await self._step("find its position", self._locate())

    async def check_battery_failsafe(self) -> None:
        await self._step("pass its checks", require_safe(self.autopilot, UNATTENDED_FAILSAFES))

    async def engage(self, carried: Reference = UNCARRIED) -> None:
        """Bring it to where it could arm."""
        await self.take_over(carried)
        await self._step("become ready to arm", self._await_readiness())

    async def take_over(self, carried: Reference) -> None:
        """PX4 enters offboard mode only once setpoints are coming."""
        self._stream(carried)
        await self._step("enter offboard mode", self._enter(Mode.OFFBOARD))

    async def offer_setpoints(self, carried: Reference) -> bool:
        """To one that is in the air, for a moment. Returns whether PX4 took them up, without being asked to."""
        autopilot, since = self.autopilot, time.monotonic() + _PROOF_S
        self._stream(carried)
        self.launched = self.streaming
        await until(lambda: self.mishap or (autopilot.heard_at > since and not autopilot.in_failsafe), _OFFER_S)
        if self.mishap or autopilot.in_failsafe or autopilot.mode != Mode.OFFBOARD:
            self.give_up("is flown by a failsafe or a pilot, and was not taken back")
            return False
        self._modes, self._must_be_armed = (Mode.OFFBOARD,), True
        return True

    async def arm(self) -> None:
        await self._step("arm", self._arm())

    async def travel(self, target: Floats) -> None:
        """Fly straight there, arming first if it has not."""
        if not self.launched:
            await self.arm()
        self.course.fly_to(target)
        await self.settle()

    async def settle(self) -> None:
        crawl_m_s = _CRAWL * min(self.speed_m_s, *self.limits[:3])
        await self._step(
            "reach its place",
            until(lambda: self.has_arrived),
            float(lengths(self.course.target - self.position)) / crawl_m_s,
        )

    async def hold(self) -> None:
        """Leave it hovering by itself."""
        await self._step("enter hold mode", self._enter(Mode.HOLD))
        self._release()

    async def land(self, height_m: float, mode: Mode = Mode.LAND) -> None:
        await self.begin_landing(mode)
        await self.touch_down(height_m)

    async def begin_landing(self, mode: Mode = Mode.LAND) -> None:
        await self._step(f"enter {_MODE_NAMES[mode]}", self._enter(mode))
        self.streaming = False

    async def touch_down(self, height_m: float = 0.0) -> None:
        """Wait until it is on the ground, and disarm it."""
        await self._step("land", self._touch_down(), max(height_m, 0.0) / (_CRAWL * _LANDING_M_S))
        self._release()

    async def crash(self) -> None:
        """For our own instances only. The motors are stopped first, since Gazebo would keep them turning."""
        assert self.instance
        self._cancel_steps()
        self._release()
        await self._step("stop its motors", self.autopilot.set_armed(False, even_in_flight=True))
        self.instance.kill()

    def steer(self, place: Floats, reference: Reference) -> None:
        if not np.isfinite([place, *reference]).all():
            self.give_up("was given a setpoint that is not finite")
            return
        self.autopilot.steer(place, reference.velocities, reference.accelerations, self._heading_rad)
        self._steered_at = time.monotonic()

    def watch(self) -> None:
        """Take in what it has sent, and notice what it has not."""
        autopilot = self.autopilot
        autopilot.listen()
        if self.instance and (death := self.instance.death()):
            self.give_up(f"lost its autopilot, which {death}")
        elif self._watched:
            # After such a gap its failsafe has acted, whether we heard so or not, and a setpoint would undo that.
            patience_s = self.limits.setpoint_gap_s if self.streaming and self.launched else _SILENCE_S
            # Our own instance falls silent only when its simulator stalls, and then its clock stands still too.
            silence_s, now = self._timeout_s if self.instance else patience_s, time.monotonic()
            if now - autopilot.located_at > silence_s:
                self.give_up(f"did not report its position for {silence_s:g} s, and was left to its failsafe")
            elif self.streaming and now - self._steered_at > patience_s:
                self.give_up(f"was sent no setpoint for {patience_s:g} s, and was left to its failsafe")

    def give_up(self, how: str) -> None:
        self.mishap = self.mishap or how
        self._cancel_steps()
        self._release()

    def forgive(self) -> None:
        """Let steps be tried again after a mishap."""
        self.mishap = None
        self._release()

    def _stream(self, carried: Reference) -> None:
        if not self.mishap:
            self.course = Course(time.monotonic(), self.position - carried.positions, self.speed_m_s, self.limits)
            self._heading_rad, self._steered_at = self.autopilot.heading_rad, time.monotonic()
            self.streaming = self._watched = True

    def _release(self) -> None:
        self._modes, self.streaming, self.launched, self._must_be_armed, self._watched = (), False, False, False, False

    def _cancel_steps(self) -> None:
        for step in self._steps:
            step.cancel()

    def _judge_heartbeat(self) -> None:
        autopilot = self.autopilot
        if not self._modes or (autopilot.on_ground and not self.streaming):
            return
        mode = _MODE_NAMES.get(autopilot.mode or 0, "another mode")
        if autopilot.in_failsafe:
            self.give_up(f"was taken over by a failsafe, in {mode}")
        elif autopilot.mode not in self._modes:
            self.give_up(f"was taken over by a pilot, in {mode}")
        elif self._must_be_armed and not autopilot.armed:
            self.give_up("was disarmed")
        elif autopilot.armed and not self.launched:
            self.give_up("was armed by somebody else")

    async def _step(self, aim: str, work: Coroutine[Any, Any, object], extra_s: float = 0.0) -> None:
        if self.mishap:
            work.close()
            return
        step, patience_s = asyncio.create_task(work), self._timeout_s + extra_s
        self._steps.add(step)
        try:
            await asyncio.wait([step], timeout=patience_s)
            if not step.done():
                self.give_up(f"did not {aim} within {patience_s:.0f} s{self.autopilot.last_words}")
            elif not step.cancelled():
                step.result()
        except BackendError as error:
            self.give_up(f"did not {aim}: {error}")
        finally:
            step.cancel()
            self._steps.remove(step)

    async def _check(self) -> None:
        await self.autopilot.request_telemetry()
        if self.instance:
            await configure_simulated(self.autopilot)
        self.limits = await checked_limits(self.autopilot)

    async def _locate(self) -> None:
        since = time.monotonic()
        await until(lambda: self.autopilot.located_at > since)

    async def _enter(self, mode: Mode) -> None:
        self._modes = self._modes and (*self._modes, mode)
        await self.autopilot.enter(mode)
        self._modes = (mode,)

    async def _await_readiness(self) -> None:
        self.autopilot.may_arm = False  # What it said before was about another mode.
        await until(lambda: self.autopilot.may_arm)

    async def _arm(self) -> None:
        self.launched, self._heading_rad = True, self.autopilot.heading_rad
        await self.autopilot.set_armed(True)
        self._must_be_armed = True

    async def _touch_down(self) -> None:
        self._must_be_armed = False
        await until(lambda: self.autopilot.on_ground)
        await self.autopilot.set_armed(False)
