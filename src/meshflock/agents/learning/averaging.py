"""The rounds of a batch of learners as frames: step, send the model in chunks, report who was heard, and average.

Devices use it, and so does a relay that carries a model. A link counts only if each end heard some of the other's
model and has its report. Chunks are then lost both ways alike, so in expectation averaging keeps the mean.
"""

import contextlib
from collections.abc import Sequence
from functools import partial

import numpy as np

from meshflock.agents.agent import Inputs, Job, Outputs
from meshflock.agents.learning.frames import CHUNK_HEAD, REPORT_COPIES, Report
from meshflock.agents.learning.site import RelaySite
from meshflock.agents.snapshot import to_bits
from meshflock.core.arrays import Bools, Floats, Ints, Singles
from meshflock.radio.frames import Kind, MalformedFrameError, unwrap, wrap
from meshflock.radio.traffic import Channel, Heard, Transmission
from meshflock.relay.learner import LARGEST_VALUE, Learner
from meshflock.relay.mixing import Census, link_weights
from meshflock.scenario.relay_defaults import MOST_RELAYS


class _Inbox:
    """One round's frames, held once for all the hosted nodes. Devices have the first slots, and carriers the rest."""

    def __init__(self, site: RelaySite, hosted: int, number: int) -> None:
        self._site, self.number, self._devices = site, number, site.device_nodes
        slots = len(self._devices) + (2 * MOST_RELAYS if site.mass else 0)
        self._chunks, self._chunk_bytes, self._model_bytes = site.chunks, 4 * site.chunk_size, 4 * len(site.task.first)
        self._content = bytearray(slots * self._chunks * self._chunk_bytes)
        self._reports: dict[int, bytes] = {}
        self.carriers: dict[int, int] = {}
        """The slot of each."""
        self.got = np.zeros((hosted, slots, self._chunks + 1), np.bool_)
        """By hosted node, slot and chunk; the report counts as the last."""

    def take(self, heard: Heard, first_node: int) -> None:
        slot, part = np.array([self._file(frame) for frame in heard.frames])[heard.frame].T
        self.got[heard.node[slot >= 0] - first_node, slot[slot >= 0], part[slot >= 0]] = True

    def heard(self) -> Bools:
        """By hosted node and slot, whether any of the model arrived."""
        return np.asarray(self.got[:, :, :-1].any(axis=2))

    def models(self) -> Singles:
        """By slot, chunk and parameter."""
        return np.frombuffer(self._content, "<f4").reshape(self.got.shape[1], self._chunks, -1)

    def reports(self) -> dict[int, Report]:
        reports = {}
        for slot, body in self._reports.items():
            with contextlib.suppress(MalformedFrameError):
                reports[slot] = Report.decode(body, len(self._devices), self._site.briefing.vehicles)
        return reports

    def _file(self, frame: bytes) -> tuple[int, int]:
        """The frame's slot and part, or -1 for a frame of no use."""
        try:
            kind, sender, body = unwrap(frame)
        except MalformedFrameError:
            return -1, 0
        if kind not in (Kind.MODEL, Kind.REPORT) or len(body) < CHUNK_HEAD.size:
            return -1, 0
        number, chunk = CHUNK_HEAD.unpack_from(body)
        if number != self.number or (slot := self._slot(sender)) < 0:
            return -1, 0
        if kind == Kind.REPORT:
            self._reports[slot] = body
            return slot, self._chunks
        size = min(self._chunk_bytes, self._model_bytes - chunk * self._chunk_bytes)
        if not 0 < size == len(body) - CHUNK_HEAD.size:
            return -1, 0
        start = (slot * self._chunks + chunk) * self._chunk_bytes
        self._content[start : start + size] = body[CHUNK_HEAD.size :]
        return slot, chunk

    def _slot(self, sender: int) -> int:
        if sender in self._devices:
            return sender - self._devices.start
        free = len(self._devices) + len(self.carriers)
        if sender < self._site.briefing.vehicles and free < self.got.shape[1]:
            self.carriers.setdefault(sender, free)
        return self.carriers.get(sender, -1)


class Averaging:
    def __init__(self, site: RelaySite, nodes: range, phase: int = 0) -> None:
        """`nodes` are devices, or one vehicle. One that joins after the start first copies a model that it hears."""
        self._site, self._nodes, self._count = site, nodes, len(site.devices)
        self._carries, first = nodes.start not in site.device_nodes, nodes.start - site.device_nodes.start
        names: Sequence[str | None] = [None] if self._carries else site.devices.ids[first : first + len(nodes)]
        self.learner = Learner(site.task, names, site.rule)
        self._inbox = _Inbox(site, len(nodes), phase // site.round_phases)
        self._lacking = np.full(site.chunks, phase > 0)
        self._through_relay = np.zeros(len(nodes), np.bool_)
        self.partners: list[set[int]] = [set() for _ in nodes]
        """The nodes that each has ever averaged with."""

    def step(self, inputs: Inputs, out: Outputs) -> bool:
        """Returns whether a round has just ended."""
        site = self._site
        if inputs.heard:
            self._listen(inputs.heard)
        if inputs.finished and not self._lacking.any():
            self._send_models(out)
        number, phase = divmod(inputs.phase, site.round_phases)
        if ended := self._inbox.number < number <= site.settings.rounds:
            self._average()
            self._inbox = _Inbox(site, len(self._nodes), number)
        if number < site.settings.rounds:
            if phase == 0:
                out.jobs.append(
                    Job((self._nodes, number), partial(self.learner.step, number), punctual=not self._carries)
                )
            elif phase == site.reports_at:
                self._send_reports(out)
            until = site.reports_at if phase < site.reports_at else site.round_phases
            out.wake = min(out.wake, inputs.phase - phase + until)
        return ended

    def _listen(self, heard: Heard) -> None:
        self._inbox.take(heard, self._nodes.start)
        if not self._carries:
            # A device hears its own frames only if a relay repeats them.
            rows, own = np.arange(len(self._nodes)), np.array(self._nodes) - self._site.device_nodes.start
            self._through_relay |= self._inbox.got[rows, own].any(axis=1)
            self._inbox.got[rows, own] = False

    def _send_models(self, out: Outputs) -> None:
        size, number = 4 * self._site.chunk_size, self._inbox.number
        for node, model in zip(self._nodes, self.learner.models.astype("<f4"), strict=True):
            whole = model.tobytes()
            for index, start in enumerate(range(0, len(whole), size)):
                body = CHUNK_HEAD.pack(number, index) + whole[start : start + size]
                out.sent.append(Transmission(Channel.LEARNING, node, wrap(Kind.MODEL, node, body)))

    def _send_reports(self, out: Outputs) -> None:
        inbox, count = self._inbox, self._count
        heard = inbox.heard()
        for node, its, served_in in zip(self._nodes, heard, self.learner.served_in.tolist(), strict=True):
            carriers = tuple(sorted(row for row, slot in inbox.carriers.items() if its[slot]))
            frame = wrap(Kind.REPORT, node, Report(inbox.number, served_in, to_bits(its[:count]), carriers).encode())
            out.sent += [Transmission(Channel.LEARNING, node, frame)] * REPORT_COPIES

    def _average(self) -> None:
        inbox, site, learner = self._inbox, self._site, self.learner
        # In an order that does not depend on who else is hosted here, since sums of floats depend on it.
        nodes = np.array([*site.device_nodes, *sorted(inbox.carriers)])
        slots = np.array([*range(self._count), *(inbox.carriers[row] for row in sorted(inbox.carriers))])
        models, got = inbox.models()[slots], inbox.got[:, slots]
        heard = inbox.heard()[:, slots]
        sound = got[:, :, :-1] & (np.abs(models) < LARGEST_VALUE).all(axis=2)
        if self._lacking.any():
            self._copy(models, sound[0])
            return
        weights, served_in = self._weigh(nodes, slots, heard, got[:, :, -1])
        learner.mix(models.reshape(len(slots), -1), weights, np.ascontiguousarray(sound), site.chunk_size)
        served = np.asarray(heard.any(axis=1)) if self._carries else self._through_relay
        learner.note_service(inbox.number, served, weights > 0, served_in)
        self._through_relay[:] = False
        for partners, row in zip(self.partners, weights, strict=True):
            partners.update(nodes[row > 0].tolist())

    def _weigh(self, nodes: Ints, slots: Ints, heard: Bools, reported: Bools) -> tuple[Floats, Ints]:
        """The weights of the links that count, and the round in which each sender was last served."""
        count, reports = self._count, self._inbox.reports()
        silent = Report(0, 0, to_bits(np.zeros(count, np.bool_)), ())
        _, served_in, bits, carriers = zip(*(reports.get(slot, silent) for slot in slots.tolist()), strict=True)
        devices = np.unpackbits(np.frombuffer(b"".join(bits), np.uint8).reshape(len(slots), -1), axis=1, count=count)
        if self._carries:
            heard_us = np.array([[self._nodes[0] in its for its in carriers]])
        else:
            heard_us = devices[:, np.array(self._nodes) - self._site.device_nodes.start].T > 0
        own = Census(heard[:, :count].sum(axis=1), heard[:, count:].sum(axis=1), np.full(len(heard), self._carries))
        theirs = Census(devices.sum(axis=1, dtype=np.int64), np.array([*map(len, carriers)]), nodes < nodes[0])
        return link_weights(heard & reported & heard_us, own, theirs, self._site.rule.mass), np.array(served_in)

    def _copy(self, models: Singles, sound: Bools) -> None:
        size = self._site.chunk_size
        for chunk in np.flatnonzero(self._lacking & sound.any(axis=0)):
            own = self.learner.models[0, chunk * size : (chunk + 1) * size]
            own[:], self._lacking[chunk] = models[sound[:, chunk], chunk, : len(own)].mean(axis=0), False
