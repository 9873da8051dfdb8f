"""A link survey: machines sound the link at a steady rate, and each tallies what it hears of the others."""

import contextlib
import math
import statistics
import struct
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from meshflock.deploy.security.keys import Entropy
from meshflock.deploy.udp.probes import Exchange, Probes
from meshflock.radio.frames import OVERHEAD, Kind, MalformedFrameError, unwrap, wrap
from meshflock.radio.traffic import Channel

PERIOD_S = 0.05
BAND_M = 10
"""Loss is tallied in bands of distance this wide."""
USABLE_LOSS = 0.3
"""The most that the protocol is tested with."""
_ENOUGH, _OUTER_PART = 20, 0.75
_MOST_RUNS = 1000
_HEAD = struct.Struct("<4sI3fH")  # this run of the survey, the serial number, the place, and the probe's length
NOWHERE = (math.nan,) * 3

Place = tuple[float, ...]


class Peer(NamedTuple):
    """What one machine has measured of another, between the first and the last sounding that it heard."""

    node: int
    channel: Channel
    sent: int
    heard: int
    delay_s: float | None
    """One way: half the median round trip. None, like the rest, if the other never heard this machine."""
    slow_delay_s: float | None
    """The 99th percentile."""
    skew_s: float | None
    """Its clock less ours, by the quickest round trip."""

    @property
    def loss(self) -> float:
        return 1 - self.heard / self.sent


class Band(NamedTuple):
    distance_m: float
    """The mean of its soundings'."""
    sent: int
    heard: int

    @property
    def loss(self) -> float:
        return 1 - self.heard / self.sent


@dataclass
class _Run:
    heard: dict[int, tuple[float, Place]] = field(default_factory=dict)
    """By serial number, when, and the sender's place."""
    exchanges: list[Exchange] = field(default_factory=list)

    @property
    def serials(self) -> range:
        return range(min(self.heard), max(self.heard) + 1)


class Survey:
    """Like the link, it does no I/O and reads no clock."""

    def __init__(
        self, node: int, nodes: int, channels: Sequence[Channel], frame_bytes: int, now: float, entropy: Entropy
    ) -> None:
        self._node, self._name, self._body_bytes = node, entropy(4), frame_bytes - OVERHEAD
        self._probes = {channel: Probes(nodes, math.inf, entropy) for channel in channels}
        self._runs = defaultdict[tuple[int, Channel, bytes], _Run](_Run)
        self._track: list[Place] = []
        self.wake = now

    def sound(self, now: float, place: Place) -> list[tuple[Channel, bytes]]:
        """Call this once `wake` has come. A mesh frame is as long as a mission's longest, which is the first lost."""
        frames, self.wake = [], max(self.wake + PERIOD_S, now)
        for channel, probes in self._probes.items():
            probe = probes.body(now)
            body = _HEAD.pack(self._name, len(self._track), *place, len(probe)) + probe
            padded = body.ljust(self._body_bytes if channel == Channel.MESH else 0, b"\0")
            frames.append((channel, wrap(Kind.SOUNDING, self._node, padded)))
        self._track.append((now, *place))
        return frames

    def hear(self, now: float, channel: Channel, frame: bytes) -> None:
        kind, sender, body = unwrap(frame)
        if kind != Kind.SOUNDING or len(self._runs) > _MOST_RUNS:
            return
        with contextlib.suppress(MalformedFrameError, struct.error):
            name, serial, *place, size = _HEAD.unpack_from(body)
            probes, probe = self._probes[channel], body[_HEAD.size :][:size]
            probes.echo_later(now, probe)
            run = self._runs[sender, channel, name]
            first, (first_at, _) = next(iter(run.heard.items()), (serial, (now, NOWHERE)))
            if abs(serial - first) <= 2 * (now - first_at) / PERIOD_S + 100:  # No more than can have been sent.
                run.heard[serial] = now, tuple(place)
                run.exchanges += filter(None, [probes.exchange(now, probe)])

    def peers(self) -> list[Peer]:
        grouped = defaultdict[tuple[int, Channel], list[_Run]](list)
        for (node, channel, _), run in sorted(self._runs.items(), key=lambda each: each[0]):
            grouped[node, channel].append(run)
        return [_peer(node, channel, runs) for (node, channel), runs in grouped.items()]

    def bands(self, distance_m: float | None = None) -> list[Band]:
        """Of the mesh: at this distance, or else by the places."""
        return merged([Band(far_m, 1, heard) for far_m, heard in self._fates(distance_m) if math.isfinite(far_m)])

    def _fates(self, distance_m: float | None) -> Iterator[tuple[float, bool]]:
        """A sounding that was lost is put between those that were heard."""
        track = np.array(self._track).T
        for (_, channel, _), run in self._runs.items():
            if channel == Channel.MESH:
                known = np.array([(serial, at, *place) for serial, (at, place) in sorted(run.heard.items())]).T
                times, *theirs = (np.interp(run.serials, known[0], column) for column in known[1:])
                ours = [np.interp(times, track[0], column) for column in track[1:]]
                for serial, far_m in zip(run.serials, np.linalg.norm(np.subtract(theirs, ours), axis=0), strict=True):
                    yield float(far_m) if distance_m is None else distance_m, serial in run.heard


def _peer(node: int, channel: Channel, runs: Sequence[_Run]) -> Peer:
    counts = sum(len(run.serials) for run in runs), sum(len(run.heard) for run in runs)
    exchanges = [exchange for run in runs for exchange in run.exchanges]
    if not exchanges:
        return Peer(node, channel, *counts, None, None, None)
    delays_s = [each.round_trip_s / 2 for each in exchanges]
    quickest = exchanges[delays_s.index(min(delays_s))]
    spread_s = statistics.median(delays_s), float(np.quantile(delays_s, 0.99))
    return Peer(node, channel, *counts, *spread_s, (quickest.least_s + quickest.most_s) / 2)


def merged(bands: Sequence[Band]) -> list[Band]:
    """One for each BAND_M, the nearest first."""
    metres, sent, heard = defaultdict[int, float](float), Counter[int](), Counter[int]()
    for band in bands:
        index = int(band.distance_m // BAND_M)
        metres[index] += band.distance_m * band.sent
        sent[index] += band.sent
        heard[index] += band.heard
    return [Band(metres[index] / sent[index], sent[index], heard[index]) for index in sorted(sent)]


class Advice(NamedTuple):
    range_m: int | None
    """None if no distance is known at which the mesh is usable."""
    reached_the_edge: bool
    """If not, the range may be greater."""
    loss: float


def advise(bands: Sequence[Band], peers: Sequence[Peer]) -> Advice:
    """The range ends before the first band that is not usable. The loss is the greater of the ground link's and the
    mesh's in the outer part of that range, where a healed swarm's links are.
    """
    measured = [band for band in bands if band.sent >= _ENOUGH]
    usable = measured[: next((k for k, band in enumerate(measured) if band.loss > USABLE_LOSS), None)]
    outer = [band for band in usable if band.distance_m >= _OUTER_PART * usable[-1].distance_m]
    ground, mesh = ([peer for peer in peers if peer.channel == each] for each in (Channel.GROUND, Channel.MESH))
    loss = max(_loss(ground), _loss(outer or mesh))
    range_m = math.floor(usable[-1].distance_m + 1e-6) if usable else None
    return Advice(range_m, len(usable) < len(measured), math.ceil(100 * loss - 1e-9) / 100)


def _loss(tallies: Sequence[Band | Peer]) -> float:
    return 1 - sum(each.heard for each in tallies) / sum(each.sent for each in tallies) if tallies else 0.0
