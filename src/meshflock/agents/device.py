"""A batch of ground devices, which learn one model together by sending theirs as frames."""

from functools import partial

import numpy as np

from meshflock.agents.agent import Event, Inputs, Job, Outputs
from meshflock.agents.relay_site import LEARNING_HEAD, RelaySite
from meshflock.core.arrays import Bools
from meshflock.radio.frames import Kind, each_frame, wrap
from meshflock.radio.traffic import Channel, Transmission
from meshflock.relay import data, dsgd, network

_REPORTS = 40
"""How often in a mission devices show their models for scoring."""


class Devices:
    def __init__(self, site: RelaySite, nodes: range) -> None:
        self._site, self._nodes, self._all_nodes = site, nodes, site.device_nodes
        first, count, seed = self._all_nodes.start, len(self._all_nodes), site.briefing.seed
        self._own = np.arange(nodes.start - first, nodes.stop - first)
        self._local = data.local_examples(range(nodes.start - first, nodes.stop - first), seed)
        self._models = network.first_models(len(nodes), seed)
        self._round, self._chunk_size = 0, site.chunk_size
        self._others = np.zeros((count, network.PARAMETERS), np.float32)
        """This round's chunks, held once for all the hosted devices that heard them."""
        self._heard = np.zeros((len(nodes), count, site.chunks), np.bool_)
        self._their_degrees = np.zeros((len(nodes), count), np.int64)
        self._ever_heard = np.zeros((len(nodes), count), np.bool_)

    def step(self, inputs: Inputs) -> Outputs:
        site, out = self._site, Outputs()
        self._listen(inputs)
        for _, stepped in inputs.finished:
            self._models = stepped
            self._send_models(out)
        number, phase = divmod(inputs.phase, site.round_phases)
        if phase == 0 and 0 < number <= site.settings.rounds:
            self._mix(number, out)
        if number >= site.settings.rounds:
            return out
        if phase == 0:
            out.jobs.append(Job(number, partial(dsgd.local_step, self._models, self._local, number)))
        elif phase == site.degrees_at:
            for node, degree in zip(self._nodes, self._neighbours().sum(axis=1).tolist(), strict=True):
                self._send(out, Kind.DEGREE, node, degree)
        out.wake = inputs.phase - phase + (site.degrees_at if phase < site.degrees_at else site.round_phases)
        return out

    def _listen(self, inputs: Inputs) -> None:
        size = self._chunk_size
        for (kind, sender, body), hearers in each_frame(inputs.heard, self._nodes.start):
            if sender not in self._all_nodes or len(body) < LEARNING_HEAD.size:
                continue
            (number, value), other = LEARNING_HEAD.unpack_from(body), sender - self._all_nodes.start
            if number != self._round:
                continue
            chunk = self._others[other, value * size : (value + 1) * size]
            if kind == Kind.DEGREE:
                self._their_degrees[hearers, other] = value
            elif kind == Kind.MODEL and 0 < chunk.nbytes == len(body) - LEARNING_HEAD.size:
                chunk[:] = np.frombuffer(body, "<f4", offset=LEARNING_HEAD.size)
                self._heard[hearers, other, value] = True

    def _neighbours(self) -> Bools:
        self._heard[np.arange(len(self._own)), self._own] = False  # the relay repeats a device's own frames to it
        return np.asarray(self._heard.any(axis=2))

    def _send(self, out: Outputs, kind: Kind, node: int, value: int, content: bytes = b"") -> None:
        body = LEARNING_HEAD.pack(self._round, value) + content
        out.sent.append(Transmission(Channel.LEARNING, node, wrap(kind, node, body)))

    def _send_models(self, out: Outputs) -> None:
        size = 4 * self._chunk_size
        for node, model in zip(self._nodes, self._models.astype("<f4"), strict=True):
            whole = model.tobytes()
            for index, start in enumerate(range(0, len(whole), size)):
                self._send(out, Kind.MODEL, node, index, whole[start : start + size])

    def _mix(self, rounds_done: int, out: Outputs) -> None:
        neighbours, rounds = self._neighbours(), self._site.settings.rounds
        degrees = np.maximum(self._their_degrees, neighbours.sum(axis=1, keepdims=True))
        self._models = dsgd.mix_models(self._models, self._others, self._heard, degrees, self._chunk_size)
        self._ever_heard |= neighbours
        self._heard[:], self._their_degrees[:], self._round = False, 0, rounds_done
        if rounds_done == rounds or rounds_done % max(rounds // _REPORTS, 1) == 0:
            for node, model, heard in zip(self._nodes, self._models.astype("<f4"), self._ever_heard, strict=True):
                detail = {"round": rounds_done, "heard": np.flatnonzero(heard).tolist()}
                out.events.append(Event("model", node, detail, model.tobytes()))
