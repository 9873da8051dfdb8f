"""One machine's agent during one flight, on the shared clock."""

import math
import shutil
import struct
from collections.abc import Callable, Iterator
from concurrent.futures import Executor

import numpy as np

from meshflock.agents.agent import Inputs, Outputs
from meshflock.agents.briefing import Briefing
from meshflock.core.arrays import Floats
from meshflock.deploy.memory import Memory
from meshflock.deploy.programs.bundle import Bundle
from meshflock.deploy.programs.depot import DISK_ERRORS, NO_DISK, Depot
from meshflock.radio.frames import Kind, kind_of
from meshflock.radio.timing import next_multiple
from meshflock.radio.traffic import SILENCE, Channel, Heard
from meshflock.sim.block_store import DiskStore
from meshflock.sim.lockstep import Batch
from meshflock.sim.runner import Runner, new_agent

_PUNCTUAL_S = 0.25
"""A turn that is later than this is left out. Made up for in a rush, the station's calls would go unanswered."""
_JOINS_WITHIN_S = 2.0
_DISK_AGAIN_S = 20.0
_MOST_A_PHASE = 4096
_RECORD = struct.Struct("<I")


def _batch_of(bundle: Bundle) -> Batch:
    node, briefing = bundle.node, Briefing.of(bundle.scenario)
    if node < briefing.vehicles:
        return Batch("uav" if node < briefing.uavs else "relay", range(node, node + 1))
    return Batch("station" if node == briefing.station else "device", range(node, node + 1))


def prepare_agent(bundle: Bundle) -> None:
    """Derive beforehand what an agent derives from the scenario, which may take longer than a phase."""
    agent = new_agent(bundle.scenario, _batch_of(bundle), DiskStore(NO_DISK), 0, [])
    agent.step(Inputs(0, np.zeros((1, 3))))


def _unpack(stored: bytes) -> Iterator[bytes]:
    while stored:
        end = _RECORD.size + _RECORD.unpack_from(stored)[0]
        yield stored[_RECORD.size : end]
        stored = stored[end:]


class Sortie:
    def __init__(
        self,
        bundle: Bundle,
        epoch: float,
        now: float,
        booted_at: float,
        worker: Executor | None,
        complain: Callable[[str], None],
    ) -> None:
        self.epoch, self._bundle, self._worker, self._complain = epoch, bundle, worker, complain
        self._briefing = Briefing.of(bundle.scenario)
        self._phase_s, self._role = self._briefing.radio.phase_s, _batch_of(bundle).role
        self._folder = bundle.state / "flights" / f"{epoch:.3f}"
        for earlier in set(self._folder.parent.glob("*")) - {self._folder}:
            shutil.rmtree(earlier, ignore_errors=True)
        self._memory = Memory(self._folder)
        self._records = self._memory.read("records")
        self.remembers = self._records is not None or booted_at < epoch
        """Whether it has all the orders that it has flown."""
        self._heard: dict[int, list[bytes]] = {}
        self._stepped, self._disk_again_at, self._patient = -1, math.inf, False
        in_time = self._records is None and now < epoch + _JOINS_WITHIN_S
        self._depot: Depot | None = None
        self._start(0 if in_time else max(self._phase_at(now), 0), now, with_disk=True)
        self._store(b"")

    @property
    def wake(self) -> float:
        return self.epoch + self._next_phase * self._phase_s

    def hear(self, now: float, channel: Channel, frame: bytes) -> None:
        """An agent gets a frame when its phase or its turn is over, as in a simulation."""
        if kind_of(frame) == Kind.PACKET and not (self._depot and self._depot.has_room):
            return
        period = self._briefing.ground.turn if channel == Channel.GROUND else 1
        due = next_multiple(max(self._phase_at(now), self._stepped), period)
        if channel == Channel.MESH and self._patient:
            due = max(due, self._wake)
        if len(waiting := self._heard.setdefault(due, [])) < _MOST_A_PHASE:
            waiting.append(frame)

    def steps(self, now: float, positions: Floats) -> Iterator[tuple[float, Outputs]]:
        """Each step that is due, with the time at which its phase began."""
        present = self._phase_at(now)
        while (phase := self._next_phase) <= present:
            # A device leaves out no round, since its model is whole only after the last.
            if self._role != "device" and present - phase > self._briefing.phases(_PUNCTUAL_S):
                phase = present
            self._stepped = phase
            yield self.epoch + phase * self._phase_s, self._step(phase, now, positions)

    @property
    def _next_phase(self) -> int:
        return max(min([self._wake, *self._heard]), self._stepped + 1)

    def _phase_at(self, now: float) -> int:
        return math.floor((now - self.epoch) / self._phase_s + 1e-3)

    def _step(self, phase: int, now: float, positions: Floats) -> Outputs:
        frames = [frame for due in sorted(self._heard) if due <= phase for frame in self._heard.pop(due)]
        heard = Heard(frames, np.arange(len(frames)), np.full(len(frames), self._bundle.node)) if frames else SILENCE
        if now >= self._disk_again_at:
            self._start(phase, now, with_disk=True)
        out = Outputs(wake=phase + 1)
        try:
            files = self._depot.take(now) if self._depot else []
            out = self.runner.step(phase, positions, heard, files)
            if out.records:
                self._store(b"".join(_RECORD.pack(len(data)) + data for _, data in out.records))
            if self._depot:
                self._depot.keep(files, out)
        except DISK_ERRORS as error:
            if not self._depot:
                raise
            self._complain(f"its disk failed, so it takes no files for now ({error}).")
            self._start(phase, now, with_disk=False)
            out.wake, out.events = phase + 1, [event for event in out.events if event.kind != "file"]
        self._wake, self._patient = out.wake, out.patient
        return out

    def _start(self, phase: int, now: float, with_disk: bool) -> None:
        """Without a disk a UAV still beacons and flies its orders."""
        bundle, self._depot = self._bundle, None
        batch, records = _batch_of(bundle), list(_unpack(self._records or b""))
        if with_disk and self._role == "uav":
            try:
                depot = Depot(bundle, self._folder, self._memory, self._complain)
                agent, self._depot = new_agent(bundle.scenario, batch, depot.blocks, phase, records), depot
            except DISK_ERRORS as error:
                self._complain(f"its disk failed, so it takes no files for now ({error}).")
        if not self._depot:
            agent = new_agent(bundle.scenario, batch, DiskStore(NO_DISK), phase, records)
        self.runner, self._wake = Runner(agent, self._briefing, self._worker), phase
        self._disk_again_at = now + _DISK_AGAIN_S if self._role == "uav" and not self._depot else math.inf

    def _store(self, records: bytes) -> None:
        self._records = (self._records or b"") + records
        if self.remembers and not self._memory.write("records", self._records):
            self._memory.spoil("records")
