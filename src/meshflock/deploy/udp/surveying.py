"""Runs a link survey from one machine's bundle, on real sockets and the real clock."""

import contextlib
import os
import select
import struct
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from meshflock.agents.briefing import Briefing
from meshflock.core.errors import InputError
from meshflock.core.folders import locked
from meshflock.core.progress import Progress
from meshflock.deploy.memory import Memory
from meshflock.deploy.programs.bundle import Bundle
from meshflock.deploy.programs.clock import Clock
from meshflock.deploy.udp.link import Link
from meshflock.deploy.udp.sockets import Sockets
from meshflock.deploy.udp.survey import NOWHERE, Advice, Band, Peer, Place, Survey, advise, merged
from meshflock.radio.traffic import Channel

_BANDS_NAME, _BAND = "survey-1", struct.Struct("<dQQ")


class Findings(NamedTuple):
    peers: list[Peer]
    bands: list[Band]
    """With those of this bundle's earlier surveys."""
    advice: Advice
    dropped: Counter[str]
    unsent: Counter[str]


def run(
    bundle: Bundle, seconds: float, distance_m: float | None, by_autopilot: bool, afresh: bool, progress: Progress
) -> Findings:
    """An interruption ends it early, with what has been measured."""
    briefing, settings, clock = Briefing.of(bundle.scenario), bundle.scenario.settings.link, Clock()
    channels = [Channel.GROUND, Channel.MESH] if bundle.node < briefing.uavs else [Channel.GROUND]
    with contextlib.ExitStack() as stack:
        stack.enter_context(locked(bundle.state, f"the program of {bundle.folder} is running. End it first."))
        locate = stack.enter_context(_autopilot(bundle, clock)) if by_autopilot else lambda _: NOWHERE
        sockets, memory = stack.enter_context(Sockets(settings, channels)), Memory(bundle.state / "memory")
        link = Link(bundle.keys, briefing, settings, memory, began := clock.now())
        survey = Survey(bundle.node, bundle.keys.nodes, channels, briefing.radio.frame_bytes, began, os.urandom)
        with contextlib.suppress(KeyboardInterrupt):
            while (now := clock.now()) < began + seconds:
                progress("Seconds of sounding", int(now - began), int(seconds))
                _turn(clock, sockets, link, survey, locate)
        bands = survey.bands(distance_m)
        earlier = b"" if afresh else memory.read(_BANDS_NAME) or b""
        bands = merged([*bands, *map(Band._make, _BAND.iter_unpack(earlier))])
        memory.write(_BANDS_NAME, b"".join(_BAND.pack(*band) for band in bands))
    peers = survey.peers()
    return Findings(peers, bands, advise(bands, peers), link.health(clock.now()).dropped, sockets.unsent)


def _turn(clock: Clock, sockets: Sockets, link: Link, survey: Survey, locate: Callable[[float], Place]) -> None:
    select.select(sockets.filenos, [], [], max(min(link.wake, survey.wake) - clock.now(), 0.0))
    for channel, datagram in sockets.read():
        for frame in link.receive(now := clock.now(), channel, datagram):
            survey.hear(now, channel, frame)
    if (now := clock.now()) >= survey.wake:
        for channel, frame in survey.sound(now, locate(now)):
            link.send(now, channel, frame)
    for channel, datagram in link.due(now):
        sockets.write(channel, datagram)


@contextlib.contextmanager
def _autopilot(bundle: Bundle, clock: Clock) -> Iterator[Callable[[float], Place]]:
    if bundle.node >= len(bundle.scenario.formation):
        raise InputError("--autopilot is for a UAV of the swarm, since only those are on the mesh. Leave it out here.")
    from meshflock.deploy.px4.onboard import open_airframe  # Needs the extra.

    with open_airframe(bundle.scenario, bundle.node, clock.now) as airframe:

        def locate(now: float) -> Place:
            state = airframe.state(now)
            return state.place if state.fix_age_s <= bundle.scenario.settings.failsafes.stale_position_s else NOWHERE

        yield locate
