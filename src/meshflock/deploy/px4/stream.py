"""The work that is done for every vehicle twenty times a second: learn where it is, and send its setpoint."""

import asyncio
import itertools
import time
from collections.abc import Callable, Sequence

import numpy as np

from meshflock.core.guidance import Reference
from meshflock.deploy.px4.autopilot import PERIOD_S
from meshflock.deploy.px4.vehicle import Vehicle
from meshflock.scenario.geodesy import Frame

_GREETINGS_EVERY = 5
_LONGEST_GUESS_S = 0.2


async def stream(vehicles: Sequence[Vehicle], tick: Callable[[], None]) -> None:
    """Runs beside everything else, for ever."""
    due = time.monotonic()
    for count in itertools.count():
        tick()
        if count % _GREETINGS_EVERY == 0:
            for vehicle in vehicles:
                vehicle.autopilot.greet()
                vehicle.autopilot.poll()
        due = max(due + PERIOD_S, time.monotonic())
        await asyncio.sleep(due - time.monotonic())


def locate(vehicles: Sequence[Vehicle], frame: Frame) -> None:
    for vehicle in vehicles:
        vehicle.watch()
    autopilots, now = [vehicle.autopilot for vehicle in vehicles], time.monotonic()
    positions = frame.positions(np.array([autopilot.place for autopilot in autopilots]))
    for vehicle, autopilot, position in zip(vehicles, autopilots, positions, strict=True):
        vehicle.position = position + autopilot.velocity * min(now - autopilot.located_at, _LONGEST_GUESS_S)


def steer(vehicles: Sequence[Vehicle], frame: Frame, carried: Callable[[Vehicle], Reference]) -> None:
    """`carried` gives the route's motion, for a vehicle that is on it."""
    now = time.monotonic()
    if steered := [vehicle for vehicle in vehicles if vehicle.streaming]:
        references = [vehicle.course.follow(now, vehicle.position, carried(vehicle)) for vehicle in steered]
        places = frame.places(np.array([reference.positions for reference in references]))
        for vehicle, place, reference in zip(steered, places, references, strict=True):
            vehicle.steer(place, reference)
