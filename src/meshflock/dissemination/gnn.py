"""The trained graph network as a policy. It runs through ONNX Runtime, so it needs no PyTorch."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from meshflock.core.arrays import Ints, Singles
from meshflock.core.bundled import MODELS
from meshflock.core.compiled import compiled
from meshflock.core.draws import mix, uniform
from meshflock.core.errors import InputError
from meshflock.core.inference import open_network
from meshflock.dissemination.local import ANYONE, SILENT, LocalTables
from meshflock.dissemination.observation import Graphs, content, observe
from meshflock.dissemination.policy import Knowledge

MODEL_VERSION = 1
"""Of the features that a network reads and the logits that it gives."""
INPUTS = "own", "others", "parents"
LEAST_ODDS, MOST_ODDS = -7.0, 5.0
"""Log odds of sending are kept between these, so that no two UAVs can wait for or drown each other for ever."""
_ROUNDS_WHEN_DONE = 3  # of turns, that a UAV with everything waits; one that lacks something waits one
_SHORTEST_LULL = 40  # in phases
_GRAPHS_A_CALL = 64  # more would not fit the processor's cache

Network = Callable[[Graphs], Singles]
"""Each UAV's log odds of sending; then, if it picks receivers, a logit for each other row."""


class Decision(NamedTuple):
    uavs: Ints
    graphs: Graphs
    logits: Singles
    addressees: Ints


@compiled
def _gumbel(key: int, counter: int) -> float:
    return float(-np.log(-np.log(uniform(key, counter))))


@compiled
def _sample(logits: Singles, counts: Ints, ids: Ints, keys: Ints, phase: int) -> Ints:
    """The Gumbel-softmax's hard sample: whether to send, and then to whom. Naming nobody has the logit 0."""
    addressees, end = np.full(len(keys), SILENT, np.int64), 0
    for graph, count in enumerate(counts):
        key, end = mix(keys[graph], phase), end + count
        if min(max(logits[graph], LEAST_ODDS), MOST_ODDS) + _gumbel(key, 0) > _gumbel(key, 1):
            addressees[graph], best = ANYONE, _gumbel(key, 2)
            for row in range(end - count, min(end, len(logits) - len(keys))):
                score = logits[len(keys) + row] + _gumbel(key, 3 + ids[row])
                if score > best:
                    addressees[graph], best = ids[row], score
    return addressees


@dataclass(frozen=True)
class Learned:
    network: Network
    addresses: bool
    """The paper's protocol: the network picks a receiver, which answers. Otherwise it decides in both phases."""
    reads_rows = True

    def decide(self, phase: int, tables: LocalTables, uavs: Ints) -> Decision:
        graphs = observe(tables, phase, uavs)
        logits = self.network(graphs)
        return Decision(uavs, graphs, logits, _sample(logits, graphs.counts, graphs.ids, tables.keys[uavs], phase))

    def deciding(self, phase: int, tables: LocalTables, uavs: Ints) -> Ints:
        """Those that need the network in this phase."""
        return uavs[:0] if self.addresses and phase % 2 else uavs[~content(tables, phase, uavs)]

    def choose(self, phase: int, tables: LocalTables, uavs: Ints) -> Ints:
        addressees = tables.answers(phase, uavs) if phase % 2 else np.full(len(uavs), SILENT)
        deciding = self.deciding(phase, tables, uavs)
        for start in range(0, len(deciding), _GRAPHS_A_CALL):
            some = deciding[start : start + _GRAPHS_A_CALL]
            addressees[uavs.searchsorted(some)] = self.decide(phase, tables, some).addressees
        overdue = uavs.searchsorted(self._overdue(phase, tables, deciding))
        addressees[overdue] = np.maximum(addressees[overdue], ANYONE)
        return addressees

    def _overdue(self, phase: int, tables: LocalTables, uavs: Ints) -> Ints:
        """After a long lull the network all but stops sending, so a UAV that has waited takes its turn by id."""
        whose_turn = uavs[tables.ids[uavs] == phase // (1 + self.addresses) % tables.uavs]
        own = tables.own[whose_turn]
        waited = phase - np.maximum(own["sent_at"], own["gained_at"]).clip(0)
        rounds = np.where(tables.held[whose_turn] < own["wanted"], 1, _ROUNDS_WHEN_DONE)
        return np.asarray(whose_turn[waited >= rounds * max(tables.uavs, _SHORTEST_LULL)])


def exported(model: bytes) -> Network:
    session = open_network(model)
    if (session.get_modelmeta().version, *(each.name for each in session.get_inputs())) != (MODEL_VERSION, *INPUTS):
        raise InputError(f"it is not a dissemination policy of version {MODEL_VERSION}")
    return lambda graphs: np.asarray(session.run(None, dict(zip(INPUTS, graphs, strict=False)))[0])


@functools.cache
def _shipped(name: str) -> Network:
    """Opened at the first decision: a mission with nothing to spread never needs it."""
    return exported((MODELS / "gnn" / f"{name}.onnx").read_bytes())


def from_file(path: Path, addresses: bool = False) -> Learned:
    """The policy of a model that `meshflock train dissemination` wrote."""
    try:
        return Learned(exported(path.read_bytes()), addresses)
    except Exception as error:  # ONNX Runtime's errors have no base class of their own.
        raise InputError(f"cannot use {path}: {error}. Give a policy.onnx that meshflock wrote.") from None


def broadcasting(known: Knowledge) -> Learned:
    return Learned(lambda graphs: _shipped("gnn")(graphs), addresses=False)


def addressing(known: Knowledge) -> Learned:
    return Learned(lambda graphs: _shipped("gnn-paper")(graphs), addresses=True)
