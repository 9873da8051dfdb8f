"""Runs one machine's node on real sockets and the real clock, until it is told to end."""

import contextlib
import faulthandler
import gc
import logging
import os
import select
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from numba.core.event import install_recorder

from meshflock.agents.orders.legs import learned_planner
from meshflock.core.errors import InputError
from meshflock.core.extras import require_mavlink
from meshflock.core.folders import locked
from meshflock.deploy.field.airframe import Airframe
from meshflock.deploy.memory import Memory
from meshflock.deploy.programs.bundle import Bundle
from meshflock.deploy.programs.clock import Clock
from meshflock.deploy.programs.control import Serve, listening
from meshflock.deploy.programs.members import DeviceNode, VehicleNode, kinematic_airframe
from meshflock.deploy.programs.node import Means, Node
from meshflock.deploy.programs.sortie import prepare_agent
from meshflock.deploy.programs.station import StationNode
from meshflock.deploy.rehearsal.warm_up import warm_up
from meshflock.deploy.udp.sockets import Sockets
from meshflock.radio.traffic import Channel
from meshflock.scenario.settings import Heal, Settings

_LOG = logging.getLogger("meshflock")
_STALE_READS, _STANDARD_ERROR = 64, 2
_WATCHES_EVERY_S, _HUNG_S = 2.0, 60.0
"""After which a program that is stuck ends, so that systemd starts it again."""
_LONGEST_SLEEP_S = 0.05
"""After which the operator's commands are looked for."""


def run(
    folder: Path,
    overrides: Sequence[str] = (),
    compiled: bool = False,
    on_compiled: Callable[[], None] = lambda: None,
    on_running: Callable[[], None] = lambda: None,
    new_clock: Callable[[], Clock] = Clock,
) -> None:
    """Returns after SIGINT or SIGTERM. A vehicle in the air is left holding, however this ends.

    Raises InputError for a bundle that cannot be used, or whose program is running already.
    """
    bundle = Bundle.open(folder, overrides)
    manifest = bundle.manifest
    if manifest.autopilot and manifest.program == "uav":
        require_mavlink()
    if not os.access(bundle.state if bundle.state.exists() else folder, os.W_OK):
        raise InputError(f"{bundle.state} cannot be written. Put the bundle on a writable disk, and own it.")
    via = ("127.0.0.1", manifest.radio_port) if manifest.radio_port else None
    with contextlib.ExitStack() as stack:
        stack.enter_context(locked(bundle.state, f"the program of {folder} is running already. End that one first."))
        ending = stack.enter_context(_signals())
        sockets = stack.enter_context(Sockets(bundle.scenario.settings.link, _channels(bundle), via))
        if not compiled:
            with install_recorder("numba:compile") as compilations:
                warm_up(_methods_of(bundle))
            if compilations.buffer and not ending.is_set():
                on_compiled()
        prepare_agent(bundle)
        means = Means(Memory(bundle.state / "memory"), stack.enter_context(ThreadPoolExecutor(1)))
        serve = stack.enter_context(listening(folder))
        gc.freeze()  # Or each full collection would sweep all of Numba, and a slot would be missed.
        _LOG.info("The program of %s is running.", folder)
        on_running()
        for _ in range(_STALE_READS):  # What came meanwhile is too old, and would be counted as an attack.
            sockets.read()
        while not ending.is_set():
            # A computer with no clock battery often learns the time after it has booted. The node then begins anew.
            with _node(bundle, means, clock := new_clock()) as node:
                _loop(node, clock, sockets, serve, ending)


def _loop(node: Node, clock: Clock, sockets: Sockets, serve: Serve, ending: threading.Event) -> None:
    watched_at = wake = 0.0
    try:
        while not ending.is_set():
            if (now := clock.now()) > watched_at + _WATCHES_EVERY_S:
                if clock.is_left_behind and node.is_idle:
                    return
                watched_at = now
                faulthandler.dump_traceback_later(_HUNG_S, exit=True, file=_STANDARD_ERROR)
            select.select(sockets.filenos, [], [], min(max(wake - now, 0.0), _LONGEST_SLEEP_S))
            for channel, datagram in sockets.read():
                node.receive(clock.now(), channel, datagram)
            serve(lambda words: node.answer(clock.now(), words))
            wake = node.wake
            if (now := clock.now()) >= wake:
                for channel, datagram in node.step(now):
                    sockets.write(channel, datagram)
                wake = node.wake
    finally:
        faulthandler.cancel_dump_traceback_later()


def _channels(bundle: Bundle) -> list[Channel]:
    program, in_swarm = bundle.manifest.program, bundle.node < len(bundle.scenario.formation)
    learns = bundle.scenario.settings.relay is not None and program != "station"
    return [Channel.GROUND, *[Channel.MESH] * in_swarm, *[Channel.LEARNING] * learns]


def _methods_of(bundle: Bundle) -> Settings:
    """Only the station adapts a learned planner, and a UAV of the swarm seldom learns, so the others load neither."""
    settings = bundle.scenario.settings
    if bundle.manifest.program != "station" and learned_planner(settings.heal.method, settings.heal.weights):
        settings = settings.model_copy(update={"heal": Heal()})
    return settings.model_copy(update={"relay": None}) if bundle.node < len(bundle.scenario.formation) else settings


@contextlib.contextmanager
def _signals() -> Iterator[threading.Event]:
    ending = threading.Event()
    with contextlib.ExitStack() as stack:
        for number in signal.SIGINT, signal.SIGTERM:
            stack.callback(signal.signal, number, signal.signal(number, lambda *_: ending.set()))
        yield ending


@contextlib.contextmanager
def _node(bundle: Bundle, means: Means, clock: Clock) -> Iterator[Node]:
    if bundle.manifest.program == "uav":
        with _airframe(bundle, means.memory, clock) as airframe:
            yield VehicleNode(bundle, means, clock.now(), airframe)
    elif bundle.manifest.program == "device":
        yield DeviceNode(bundle, means, clock.now())
    else:
        with contextlib.closing(StationNode(bundle, means, clock.now())) as station:
            yield station


def _airframe(bundle: Bundle, memory: Memory, clock: Clock) -> contextlib.AbstractContextManager[Airframe]:
    if not bundle.manifest.autopilot:
        return contextlib.nullcontext(kinematic_airframe(bundle, memory))
    from meshflock.deploy.px4.onboard import open_airframe  # Needs the extra.

    return open_airframe(bundle.scenario, bundle.node, clock=clock.now)
