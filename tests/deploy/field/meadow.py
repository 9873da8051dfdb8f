"""Guards and a marshal in virtual time, with a lossy link, beacons and setpoints in place of agents."""

import itertools
import math
import random
from types import SimpleNamespace

import numpy as np
from scipy.spatial.distance import pdist

from meshflock.agents.messages import MESH_HEAD, Times
from meshflock.agents.snapshot import to_centimetres
from meshflock.agents.swarm.deputies import LINKED
from meshflock.deploy.field.guard import Guard
from meshflock.deploy.field.kinematic import Kinematic
from meshflock.deploy.field.marshal import Marshal
from meshflock.deploy.memory import Memory
from meshflock.radio.frames import Kind, wrap
from sim.flying import scenario

STEP_S = 0.1
DIGEST = b"digest"
HEALTHY = SimpleNamespace(skew_s=0.0)


def mission(starts, swarm=None, **sections):
    formation = {"positions": {f"u{row}": list(map(float, start)) for row, start in enumerate(starts)}}
    return scenario(formation, swarm, **sections)


class Meadow:
    """Vehicles stand on their `pads`, or are airborne at their starts."""

    def __init__(self, scenario, pads=None, loss=0.0, seed=0):
        self.scenario, self.pads, self.loss, self.random = scenario, pads, loss, random.Random(seed)
        self.now, self._steps, rows = 1.8e9, itertools.count(), range(len(scenario.formation))
        self.memories, self.station_memory = [Memory() for _ in rows], Memory()
        self.airframes, self.guards = [None for _ in rows], [None for _ in rows]
        self.setpoints, self.cut_off, self.deputies = scenario.airborne.copy(), set(), {}
        self.bulletins, self.ground_bytes, self.least_m, self.track = [], 0, math.inf, []
        self.restart_station()
        for row in rows:
            self.restart(row)
        self.run(3)

    def restart(self, row, digest=DIGEST):
        scenario, memory, airborne = self.scenario, self.memories[row], self.pads is None
        start = scenario.formation.positions[row] if airborne else np.array(self.pads[row], float)
        speed = scenario.fleet.speeds_m_s[row] - scenario.journey.speed_m_s
        self.airframes[row] = Kinematic(start, airborne, speed, scenario.journey, memory)
        self.guards[row] = Guard(scenario, row, self.airframes[row], memory, self.now, digest, self.random.randbytes)

    def restart_station(self):
        self.marshal = Marshal(self.scenario, self.station_memory, self.now, DIGEST)

    def say(self, verb, row=None):
        self.marshal.command(self.now, verb, row)

    @property
    def places(self):
        return np.array([airframe.state(self.now).place for airframe in self.airframes])

    @property
    def armed(self):
        return [airframe.state(self.now).armed for airframe in self.airframes]

    def at(self, places, within_m=1e-3):
        return bool(np.abs(self.places - places).max() < within_m)

    def fly(self):
        self.say("start")
        self.until(lambda: self.marshal.stage == "flying" and self.now > self.marshal.epoch + 1)
        self.until(lambda: all(math.dist(g.position, self.setpoints[r]) < 1e-3 for r, g in self._running()))
        return self

    def run(self, seconds):
        for _ in range(round(seconds / STEP_S)):
            self.step()

    def until(self, condition, patience_s=300):
        deadline = self.now + patience_s
        while not condition():
            assert self.now < deadline, [event.detail["text"] for event in self.marshal.events]
            self.step()

    def step(self):
        self.now, step = self.now + STEP_S, next(self._steps)
        for frame in self.marshal.step(self.now) if self.marshal else ():
            self.bulletins.append(frame)
            self.ground_bytes += len(frame)
            self._broadcast(frame, self.cut_off)
        for row, guard in self._running():
            if guard.epoch and self.now >= guard.epoch:
                guard.obey(self.now, self.setpoints[row], False)
            for frame in guard.step(self.now, HEALTHY):
                self.ground_bytes += len(frame)
                if self.marshal and row not in self.cut_off and self.random.random() >= self.loss:
                    self.marshal.hear(self.now, frame)
            for frame in guard.passed_on(self.now):
                self._broadcast(frame, {row})
            if guard.epoch and self.now >= guard.epoch and not guard.mesh_silent and (step + row) % 4 == 0:
                self._broadcast(self._beacon(row, guard), {row})
        self.track.append(places := self.places)
        self.least_m = min(self.least_m, pdist(places).min(initial=math.inf))

    def _running(self):
        return [(row, guard) for row, guard in enumerate(self.guards) if guard]

    def _broadcast(self, frame, deaf):
        for row, guard in self._running():
            if row not in deaf and self.random.random() >= self.loss:
                guard.hear(self.now, frame)

    def _beacon(self, row, guard):
        plea = b"\1" + self.deputies[row].to_bytes(4, "little") if row in self.deputies else LINKED
        return wrap(Kind.BEACON, row, MESH_HEAD.pack(0, to_centimetres(guard.position)) + Times().encode() + plea)
