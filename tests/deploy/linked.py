"""Links that exchange datagrams in virtual time."""

import contextlib
import random
import socket
from collections import defaultdict
from pathlib import Path

from meshflock.agents.briefing import Briefing
from meshflock.agents.messages import MESH_HEAD, Order, Terms, Times, pack_frames
from meshflock.agents.swarm.deputies import LINKED
from meshflock.deploy.memory import Memory
from meshflock.deploy.security.keys import issue
from meshflock.deploy.udp.link import Link
from meshflock.radio.frames import Kind, wrap
from meshflock.radio.traffic import Channel
from meshflock.scenario.load import resolve
from meshflock.scenario.settings import Settings

MESH, GROUND, LEARNING = Channel
HEAD = MESH_HEAD.pack(0, bytes(12))
NO_TIMES = Times()


def in_a_row(uavs, **sections):
    positions = {str(row): [50.0 * row, 0, 30] for row in range(uavs)}
    return resolve(Settings.model_validate({"swarm": {"formation": {"positions": positions}}, **sections}), Path())


def beacon(sender, times=NO_TIMES, plea=LINKED):
    return wrap(Kind.BEACON, sender, HEAD + times.encode() + plea + b"\0")


def passed(sender, *frames):
    return wrap(Kind.PASSED, sender, HEAD + pack_frames(frames))


def order(station, times):
    return wrap(Kind.ORDER, station, Order(times, 1, 2, 3, 0, Terms("direct", b"\0", b"\0", b"\0")).encode())


class Network:
    """`uavs` UAVs, the station and two ground devices. Clocks are `ahead` of true time by so many seconds."""

    def __init__(self, uavs=4, ahead=None, loss=0.0, seed=0, scenario=None):
        self.scenario = scenario or in_a_row(uavs)
        self.briefing, self.chance = Briefing.of(self.scenario), random.Random(seed)
        self.now, self.loss, self.station = 1.8e9, loss, self.briefing.station
        self.ahead = defaultdict(float, ahead or {})
        self.keys = issue(self.station + 3, self.station, b"mission", self.chance.randbytes)
        self.memories = [Memory() for _ in self.keys]
        self.links, self.got, self.aired = {}, defaultdict(list), []
        self.reaches = lambda channel, sender, hearer: True
        for node in range(len(self.keys)):
            self.restart(node)

    def clock(self, node):
        return self.now + self.ahead[node]

    def restart(self, node, disk_lost=False):
        if disk_lost:
            self.memories[node] = Memory()
        self.links[node] = self.link_with(self.keys[node], self.memories[node], self.clock(node))

    def link_with(self, keys, memory=None, now=None):
        settings, entropy = self.scenario.settings.link, self.chance.randbytes
        return Link(keys, self.briefing, settings, memory or Memory(), self.now if now is None else now, entropy)

    def send(self, node, channel, frame, **how):
        self.links[node].send(self.clock(node), channel, frame, **how)

    def hear(self, node, channel, datagram):
        return self.links[node].receive(self.clock(node), channel, datagram)

    def sealed(self, node, channel, frame):
        """The frame's datagram, which nobody has heard."""
        self.send(node, channel, frame, urgent=True)
        return self.links[node].due(self.clock(node))[0][1]

    def health(self, node):
        return self.links[node].health(self.clock(node))

    def run(self, seconds, step_s=0.01, beacons=()):
        """Those in `beacons` send one in every step."""
        for _ in range(round(seconds / step_s)):
            for node in beacons:
                self.send(node, MESH, beacon(node))
            for sender, link in self.links.items():
                for channel, datagram in link.due(self.clock(sender)):
                    self.aired.append((channel, datagram))
                    self._carry(sender, channel, datagram)
            self.now += step_s

    def tell(self, node, channel, frame):
        """What each other node gets of it."""
        self.got.clear()
        self.send(node, channel, frame)
        self.run(0.05)
        return {hearer: frames for hearer, frames in self.got.items() if frames}

    def _carry(self, sender, channel, datagram):
        for hearer in self.links:
            tuned = channel == GROUND or hearer < self.station or (channel == LEARNING and hearer > self.station)
            if tuned and self.reaches(channel, sender, hearer) and self.chance.random() >= self.loss:
                self.got[hearer] += self.hear(hearer, channel, datagram)


def free_ports():
    """A `link` section on loopback, with ports that nothing else here uses."""
    with contextlib.ExitStack() as stack:
        held = [stack.enter_context(socket.socket(type=socket.SOCK_DGRAM)) for _ in Channel]
        for udp in held:
            udp.bind(("127.0.0.1", 0))
        return {channel.name.lower(): {"port": held[channel].getsockname()[1]} for channel in Channel}
