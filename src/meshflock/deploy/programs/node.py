"""What every machine's program does, with no socket or clock of its own: a link, an agent and a log."""

import logging
import math
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np

from meshflock.agents.agent import Event, Outputs
from meshflock.agents.briefing import Briefing
from meshflock.core.arrays import Floats
from meshflock.core.errors import InputError
from meshflock.deploy.memory import Memory
from meshflock.deploy.programs.bundle import Bundle
from meshflock.deploy.programs.control import Status
from meshflock.deploy.programs.logbook import Entry, Logbook, log_path
from meshflock.deploy.programs.sortie import Sortie
from meshflock.deploy.udp.link import Link
from meshflock.radio.timing import GROUND_SLOT_BYTES
from meshflock.radio.traffic import Channel
from meshflock.scenario.limits import MAX_TIME_LIMIT_S

_LOG = logging.getLogger("meshflock")
_NOWHERE = np.zeros((0, 3))


class Means(NamedTuple):
    """What a node runs on. A simulation gives no worker, and entropy that it can repeat."""

    memory: Memory
    worker: Executor | None
    entropy: Callable[[int], bytes] = os.urandom


class Node(ABC):
    def __init__(self, bundle: Bundle, means: Means, now: float) -> None:
        self._bundle, self._means, self._now, self._booted_at = bundle, means, now, now
        self._briefing = Briefing.of(bundle.scenario)
        self.link = Link(bundle.keys, self._briefing, bundle.scenario.settings.link, means.memory, now, means.entropy)
        self.sortie: Sortie | None = None
        self.logbook: Logbook | None = None

    @property
    def wake(self) -> float:
        return min(self.link.wake, self.sortie.wake if self.sortie else math.inf, self._wake)

    @property
    def is_idle(self) -> bool:
        """Whether nothing is flying that a fresh start would disturb."""
        return self.sortie is None

    def receive(self, now: float, channel: Channel, datagram: bytes) -> None:
        self._now = now
        for frame in self.link.receive(now, channel, datagram):
            if self._passes_on(channel, frame) and self.sortie:
                self.sortie.hear(now, channel, frame)

    def step(self, now: float) -> list[tuple[Channel, bytes]]:
        """Returns the datagrams to send."""
        self._now = now
        epoch = self._supervise()
        if epoch is not None and abs(now - epoch) > MAX_TIME_LIMIT_S:
            epoch = None  # One of the two clocks is far off, and phases would not fit in a frame.
        if epoch != (self.sortie.epoch if self.sortie else None):
            self._begin(epoch)
        if self.sortie and self.sortie.wake <= now:
            slot_s = 8 * GROUND_SLOT_BYTES / self._briefing.radio.ground_bit_s
            for began, out in self.sortie.steps(now, self._positions):
                self._obey(out)
                for channel, _, frame, slot in out.sent:
                    self.link.send(now, channel, frame, began + slot * slot_s)
        return self.link.due(now)

    def answer(self, now: float, words: list[str]) -> Status:
        """Take the operator's command, if there is one, and say how things stand."""
        self._now = now
        if words:
            self._command(*words)
        manifest, health = self._bundle.manifest, self.link.health(now)
        return {
            "program": manifest.program,
            "id": manifest.id,
            "time": now,
            "epoch": self.sortie and self.sortie.epoch,
            "recording": not (self.logbook and self.logbook.full),
            "link": {"skew_s": health.skew_s, "slotted": health.slotted, "dropped": dict(health.dropped)},
            **self._status(),
        }

    def _begin(self, epoch: float | None) -> None:
        self.sortie = self.logbook = None
        if epoch is not None:
            self.logbook = Logbook(log_path(self._bundle.folder, epoch))
            self.logbook.write([Entry(epoch, Event("epoch", self._bundle.node, {}))])
            self.sortie = Sortie(self._bundle, epoch, self._now, self._booted_at, self._means.worker, self._complain)

    def _record(self, events: Sequence[Event]) -> None:
        if events:
            self._keep([Entry(self._now, event) for event in events])

    def _keep(self, entries: Sequence[Entry]) -> None:
        for _, event in entries:
            if "text" in event.detail:
                _LOG.info("%s", event.detail["text"])
        if self.logbook:
            self.logbook.write(entries)

    def _complain(self, text: str) -> None:
        self._record([Event("notice", self._bundle.node, {"text": f"{self._bundle.manifest.id}: {text}"})])

    def _command(self, verb: str, *arguments: str) -> None:
        raise InputError("only the station takes commands. Give its bundle.")

    @property
    def _positions(self) -> Floats:
        return _NOWHERE

    @property
    @abstractmethod
    def _wake(self) -> float: ...

    @abstractmethod
    def _passes_on(self, channel: Channel, frame: bytes) -> bool:
        """Take what the frame says to the program itself, and return whether the agent is to hear it."""

    @abstractmethod
    def _supervise(self) -> float | None:
        """Do what is due beside the agent. Returns the flight's epoch, once there is one."""

    @abstractmethod
    def _obey(self, out: Outputs) -> None:
        """Act on all of a step's outputs but its frames, which may be changed."""

    @abstractmethod
    def _status(self) -> Status: ...
