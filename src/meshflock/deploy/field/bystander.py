"""What every machine but the station does with the station's bulletins: keeps the last, and answers."""

import contextlib
import math
import os
from collections import deque
from collections.abc import Callable
from typing import Protocol

from meshflock.deploy.field.frames import Activity, Bulletin, Pace, Telemetry, short
from meshflock.deploy.field.route import RouteClock
from meshflock.deploy.memory import Memory
from meshflock.radio.frames import Kind, MalformedFrameError, kind_of, unwrap, wrap
from meshflock.safety.failsafes import NO_PROBLEM, Problem
from meshflock.safety.geometry import STILL
from meshflock.scenario.scenario import Scenario

_NAME, _FORMAT = "bulletin", b"\1"
_NO_BULLETIN = Bulletin(-math.inf, 0, 0, False, False, None, RouteClock(), 0, 0)
_LAGS_KEPT = 8


class Health(Protocol):
    @property
    def skew_s(self) -> float | None: ...


def machines_of(scenario: Scenario) -> int:
    """All but the station."""
    return len(scenario.vehicle_ids) + (len(scenario.devices) if scenario.devices else 0)


def pace_of(scenario: Scenario) -> Pace:
    return Pace.of(machines_of(scenario), scenario.settings.radio.ground_bit_s)


class Bystander:
    """All that a ground device needs, and a part of a vehicle's guard."""

    def __init__(
        self,
        scenario: Scenario,
        node: int,
        memory: Memory,
        now: float,
        digest: bytes,
        entropy: Callable[[int], bytes] = os.urandom,
    ) -> None:
        self._node, self._memory, self._digest = node, memory, short(digest)
        self._station, self._clock_error_s = len(scenario.vehicle_ids), scenario.settings.failsafes.clock_error_s
        self.pace, self.boot = pace_of(scenario), int.from_bytes(entropy(4), "little")
        # Each speaks at its own moment of the period, so that the answers to a hold do not collide.
        self._moment = node / (machines_of(scenario) + 1)
        stored = memory.read(_NAME)
        self.bulletin = Bulletin.decode(stored[1:]) if stored and stored[:1] == _FORMAT else _NO_BULLETIN
        self.heard_at = self.wake = now
        self._lags_s: deque[float] = deque(maxlen=_LAGS_KEPT)
        self._serial = 0

    @property
    def epoch(self) -> float | None:
        return self.bulletin.epoch

    def hear(self, now: float, frame: bytes) -> None:
        with contextlib.suppress(MalformedFrameError):
            self.read(now, frame, airborne=False)

    def step(self, now: float, health: Health) -> list[bytes]:
        if now < self.wake:
            return []
        report = Telemetry(0, 0, 0, 0, 0, Activity.ON_GROUND, True, STILL, STILL, NO_PROBLEM, None, None)
        return [self.send(now, health, report)]

    def read(self, now: float, frame: bytes, airborne: bool) -> Bulletin | None:
        """The frame's bulletin, if it is news. Raises MalformedFrameError."""
        if len(frame) < 2 or kind_of(frame) != Kind.INSTRUCTION:
            return None
        _, sender, body = unwrap(frame)
        bulletin, last = Bulletin.decode(body), self.bulletin
        if sender != self._station or (bulletin.number, bulletin.sent_at) <= (last.number, last.sent_at):
            return None
        if airborne and bulletin.epoch is None and last.epoch is not None:
            # The station has lost its memory, and can still bring the swarm down.
            route = last.route.stopped(bulletin.sent_at) if last.route.runs_on else last.route
            bulletin = bulletin._replace(epoch=last.epoch, route=route, destroyed=bulletin.destroyed | last.destroyed)
        if (bulletin.epoch, bulletin.route, bulletin.destroyed) != (last.epoch, last.route, last.destroyed):
            self._memory.write(_NAME, _FORMAT + bulletin._replace(sightings=(), instructions=()).encode())
        self.bulletin, self.heard_at = bulletin, now
        self._lags_s.append(now - bulletin.sent_at)
        if bulletin.called >> self._node & 1:
            self.hurry(now)
        return bulletin

    def hurry(self, now: float) -> None:
        self.wake = min(self.wake, self._next(now, self.pace.brisk_s))

    def clock_problem(self, health: Health) -> Problem:
        """The quickest of the last bulletins shows the clock's error, with little of the link's delay."""
        error_s = max(abs(min(self._lags_s, default=0.0)), abs(health.skew_s or 0.0))
        return Problem.CLOCK if error_s > self._clock_error_s else NO_PROBLEM

    def send(self, now: float, health: Health, report: Telemetry) -> bytes:
        """The frame of this report, completed with what every machine says."""
        self._serial, self.wake = self._serial + 1, self._next(now + self.pace.calm_s / 2, self.pace.calm_s)
        report = report._replace(
            boot=self.boot,
            serial=self._serial,
            digest=self._digest,
            heard=self.bulletin.number,
            problems=report.problems | self.clock_problem(health),
            skew_s=health.skew_s,
        )
        return wrap(Kind.TELEMETRY, self._node, report.encode())

    def _next(self, now: float, period_s: float) -> float:
        return now + period_s - (now - self._moment * period_s) % period_s
