"""The deployed nodes in virtual time, on a network that loses, delays, repeats and reorders. A seed repeats a run."""

import heapq
import itertools
import math
import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from meshflock.agents.briefing import Briefing
from meshflock.core.arrays import Floats
from meshflock.core.errors import InputError
from meshflock.deploy.memory import Memory
from meshflock.deploy.programs.bundle import Bundle
from meshflock.deploy.programs.control import Status
from meshflock.deploy.programs.manifest import KEYS, Manifest
from meshflock.deploy.programs.members import DeviceNode, VehicleNode, kinematic_airframe
from meshflock.deploy.programs.node import Means, Node
from meshflock.deploy.programs.station import StationNode
from meshflock.deploy.security.keys import Keys
from meshflock.radio.traffic import Channel

BEGINS_AT = 1.8e9
_SHORTEST_SLEEP_S = 1e-3
_ROUNDING_S = 1e-6


class Weather(NamedTuple):
    loss: float = 0.0
    delay_s: float = 0.0
    """Each reception takes a time of its own up to this, so frames overtake each other."""
    repeats: float = 0.0
    """The chance that one arrives twice."""
    skew_s: float = 0.0
    """Each clock is off by up to this."""


class VirtualField:
    def __init__(self, folders: Sequence[Path], weather: Weather, seed: int, pads: Floats | None = None) -> None:
        """`folders` are bundles, by node. Vehicles stand on their `pads`, or without any hover at their starts."""
        self.t, self._weather, self._chance = 0.0, weather, random.Random(seed)
        first = Bundle.open(folders[0])
        self.bundles = [
            replace(first, folder=each, manifest=Manifest.of(each), keys=Keys.load(each / KEYS)) for each in folders
        ]
        self._briefing = briefing = Briefing.of(first.scenario)
        self._memories = [Memory() for _ in folders]
        self._ahead_s = [BEGINS_AT + self._chance.uniform(-1, 1) * weather.skew_s for _ in folders]
        self._airframes = [
            kinematic_airframe(self.bundles[row], self._memories[row], None if pads is None else pads[row])
            for row in range(briefing.vehicles)
        ]
        self.nodes: dict[int, Node] = {}
        self._wakes: dict[int, float] = {}
        self._arriving: list[tuple[float, int, int, Channel, bytes]] = []
        self._serials = itertools.count()
        self.reaches: Callable[[Channel, int, int], bool] = lambda channel, sender, hearer: True
        """Besides the range, which the mesh always has."""
        self.on_air: Callable[[int, Channel, bytes], None] = lambda sender, channel, datagram: None
        for node in range(len(folders)):
            self.start(node)
        self._places = self.places.tolist()

    @property
    def places(self) -> Floats:
        """Where the vehicles truly are."""
        return np.array([each.state(self._clock(row)).place for row, each in enumerate(self._airframes)])

    @property
    def armed(self) -> list[bool]:
        return [each.state(self._clock(row)).armed for row, each in enumerate(self._airframes)]

    def start(self, node: int) -> None:
        bundle, means = self.bundles[node], Means(self._memories[node], None, self._chance.randbytes)
        if bundle.manifest.program == "uav":
            self.nodes[node] = VehicleNode(bundle, means, self._clock(node), self._airframes[node])
        else:
            kind = StationNode if bundle.manifest.program == "station" else DeviceNode
            self.nodes[node] = kind(bundle, means, self._clock(node))
        self._wakes[node] = self.t

    def kill(self, node: int) -> None:
        """Its vehicle flies on to the end of its leg."""
        self.nodes.pop(node, None)
        self._wakes.pop(node, None)

    def ask(self, *words: str) -> Status:
        """The station. Raises InputError if it refuses."""
        station = self._briefing.station
        if station not in self.nodes:
            raise InputError("the station is down.")
        self._wakes[station] = self.t
        return self.nodes[station].answer(self._clock(station), list(words))

    def run(self, seconds: float) -> None:
        """The mesh's ranges are judged from where the vehicles are now, so keep each run short."""
        end, wakes, arriving = self.t + seconds, self._wakes, self._arriving
        self._places = self.places.tolist()
        while True:
            node = min(wakes, key=wakes.__getitem__, default=-1)
            wake, arrival = wakes.get(node, math.inf), arriving[0][0] if arriving else math.inf
            self.t = min(wake, arrival, end)
            if self.t == end:
                return
            if arrival <= wake:
                self._deliver(*heapq.heappop(arriving)[2:])
                continue
            for channel, datagram in self.nodes[node].step(self._clock(node)):
                self.on_air(node, channel, datagram)
                self._carry(node, channel, datagram)
            wakes[node] = max(self._wake_of(node), self.t + _SHORTEST_SLEEP_S)

    def _clock(self, node: int) -> float:
        return self.t + self._ahead_s[node]

    def _wake_of(self, node: int) -> float:
        return self.nodes[node].wake - self._ahead_s[node] + _ROUNDING_S

    def _deliver(self, node: int, channel: Channel, datagram: bytes) -> None:
        if node in self.nodes:
            self.nodes[node].receive(self._clock(node), channel, datagram)
            self._wakes[node] = min(self._wakes[node], max(self._wake_of(node), self.t))

    def _carry(self, sender: int, channel: Channel, datagram: bytes) -> None:
        weather, draw = self._weather, self._chance.random
        for hearer in self._hearers(sender, channel):
            if hearer != sender and self.reaches(channel, sender, hearer) and draw() >= weather.loss:
                for _ in range(1 + (draw() < weather.repeats)):
                    arrival = self.t + draw() * weather.delay_s
                    heapq.heappush(self._arriving, (arrival, next(self._serials), hearer, channel, datagram))

    def _hearers(self, sender: int, channel: Channel) -> list[int]:
        briefing, places = self._briefing, self._places
        if channel == Channel.MESH:
            range_m = float(briefing.ranges_m[sender])
            return [row for row in range(briefing.uavs) if math.dist(places[sender], places[row]) <= range_m]
        if channel == Channel.GROUND and sender != briefing.station:
            return [briefing.station]
        return [node for node in self.nodes if node != briefing.station]
