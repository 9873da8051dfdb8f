"""A trained network as a policy. It runs through ONNX Runtime, so it needs no PyTorch."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from meshflock.core.arrays import Ints, Singles
from meshflock.core.bundled import MODELS
from meshflock.core.compiled import compiled
from meshflock.core.draws import mix, uniform
from meshflock.core.errors import InputError
from meshflock.core.inference import open_network
from meshflock.dissemination.local import ANYONE, SILENT, LocalTables
from meshflock.dissemination.observation import OWN_FEATURES, ROW_NAMES, Graphs, Padded, content, observe
from meshflock.dissemination.policy import Knowledge

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

MODEL_VERSION = 1
"""Of the features that a network reads and the logits that it gives."""
INPUTS = "own", "others", "parents"
METHOD_KEY = "method"
"""Under which an export names the plug-in whose network it is."""
SHIPPED = {name: MODELS / "gnn" / f"{name}.onnx" for name in ("gnn", "gnn-paper")}
LEAST_ODDS, MOST_ODDS = -7.0, 5.0
"""Log odds of sending are kept between these, so that no two UAVs can wait for or drown each other for ever."""
_ROUNDS_WHEN_DONE = 3  # of turns, that a UAV with everything waits; one that lacks something waits one
_SHORTEST_LULL = 40  # in phases
_GRAPHS_A_CALL = 64  # more would not fit the processor's cache
# In a large swarm most UAVs wait most of the time. One that has neither heard nor sent for some phases asks the
# network only in one phase of several, and then sends at that many times the odds.
_LARGE, _CALM_AFTER, _CALM_STRIDE = 200, 3, 8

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
def _sample(logits: Singles, counts: Ints, ids: Ints, keys: Ints, strides: Ints, phase: int) -> Ints:
    """The Gumbel-softmax's hard sample: whether to send, and then to whom. Naming nobody has the logit 0."""
    addressees, end = np.full(len(keys), SILENT, np.int64), 0
    for graph, count in enumerate(counts):
        key, end = mix(keys[graph], phase), end + count
        if min(max(logits[graph], LEAST_ODDS), MOST_ODDS) + np.log(strides[graph]) + _gumbel(key, 0) > _gumbel(key, 1):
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
        keys, strides = tables.keys[uavs], self._strides(phase, tables, uavs)
        return Decision(uavs, graphs, logits, _sample(logits, graphs.counts, graphs.ids, keys, strides, phase))

    def deciding(self, phase: int, tables: LocalTables, uavs: Ints) -> Ints:
        """Those that need the network in this phase."""
        return uavs[:0] if self.addresses and phase % 2 else uavs[~content(tables, phase, uavs)]

    def choose(self, phase: int, tables: LocalTables, uavs: Ints) -> Ints:
        addressees = tables.answers(phase, uavs) if phase % 2 else np.full(len(uavs), SILENT)
        deciding = self.deciding(phase, tables, uavs)
        asking = deciding[(phase + tables.ids[deciding]) % self._strides(phase, tables, deciding) == 0]
        for start in range(0, len(asking), _GRAPHS_A_CALL):
            some = asking[start : start + _GRAPHS_A_CALL]
            addressees[uavs.searchsorted(some)] = self.decide(phase, tables, some).addressees
        overdue = uavs.searchsorted(self._overdue(phase, tables, deciding))
        addressees[overdue] = np.maximum(addressees[overdue], ANYONE)
        return addressees

    def _strides(self, phase: int, tables: LocalTables, uavs: Ints) -> Ints:
        """Each UAV asks the network in one phase of so many."""
        if self.addresses or tables.uavs <= _LARGE:
            return np.ones(len(uavs), np.int64)
        stirred_at = np.maximum(tables.own["heard_at"][uavs], tables.own["sent_at"][uavs]).clip(0)
        return np.where(phase - stirred_at > _CALM_AFTER, _CALM_STRIDE, 1)

    def _overdue(self, phase: int, tables: LocalTables, uavs: Ints) -> Ints:
        """After a long lull the network all but stops sending, so a UAV that has waited takes its turn by id."""
        whose_turn = uavs[tables.ids[uavs] == phase // (1 + self.addresses) % tables.uavs]
        own = tables.own[whose_turn]
        waited = phase - np.maximum(own["sent_at"], own["gained_at"]).clip(0)
        rounds = np.where(tables.held[whose_turn] < own["wanted"], 1, _ROUNDS_WHEN_DONE)
        return np.asarray(whose_turn[waited >= rounds * max(tables.uavs, _SHORTEST_LULL)])


def _network(session: "InferenceSession") -> Network:
    inputs = tuple(each.name for each in session.get_inputs())
    if session.get_modelmeta().version != MODEL_VERSION or inputs not in (INPUTS, Padded._fields):
        raise InputError(f"it is not a dissemination policy of version {MODEL_VERSION}")

    def network(graphs: Graphs) -> Singles:
        given = graphs if inputs == INPUTS else Padded.of(graphs)
        return np.asarray(session.run(None, dict(zip(inputs, given, strict=False)))[0])

    return network


def exported(model: bytes) -> Network:
    return _network(open_network(model))


@functools.cache
def _shipped(name: str) -> Network:
    """Opened at the first decision: a mission with nothing to spread never needs it."""
    return exported(SHIPPED[name].read_bytes())


def read_trained(path: Path) -> tuple[str, Learned]:
    """The method that a policy.onnx was trained as, and its policy. ONNX is data, so reading it runs no code."""
    own, other = np.zeros((1, OWN_FEATURES), np.float32), np.zeros((1, len(ROW_NAMES)), np.float32)
    try:
        session = open_network(path.read_bytes())
        network = _network(session)
        addresses = len(network(Graphs(own, other, *np.array([[0], [1], [0]])))) > 1
    except Exception as error:  # ONNX Runtime's errors have no base class of their own.
        cause = error.strerror if isinstance(error, OSError) else str(error).rpartition(" : ")[2].rstrip(".\n")
        raise InputError(f"cannot use {path}: {cause}. Give a policy.onnx that meshflock wrote.") from None

    def finite(graphs: Graphs) -> Singles:
        if not np.isfinite(logits := network(graphs)).all():
            raise InputError(f"the network in {path} returned a number that is not finite. Mend it, and train again.")
        return logits

    name = session.get_modelmeta().custom_metadata_map.get(METHOD_KEY, "gnn-paper" if addresses else "gnn")
    return name, Learned(finite, addresses)


def from_file(path: Path, addresses: bool = False) -> Learned:
    """The policy of a model that `meshflock train dissemination` wrote."""
    return Learned(read_trained(path)[1].network, addresses)


def broadcasting(known: Knowledge) -> Learned:
    return Learned(lambda graphs: _shipped("gnn")(graphs), addresses=False)


def addressing(known: Knowledge) -> Learned:
    return Learned(lambda graphs: _shipped("gnn-paper")(graphs), addresses=True)
