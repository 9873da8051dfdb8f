"""What the UAVs of a batch of episodes hold, and what a frame passes on. UAVs are numbered one swarm after another."""

from typing import Literal

import numpy as np

from meshflock.core.arrays import Bools, Bytes, Ints, Words
from meshflock.core.compiled import compiled
from meshflock.core.draws import mix
from meshflock.dissemination.coding import extend_basis, recode

Payload = Literal["coded", "bundle"]
_PACKET_BYTES = 16


@compiled
def _pass_bundles(has: Bools, held: Ints, sketches: Words, senders: Ints, hearers: Ints) -> None:
    for sender, hearer in zip(senders, hearers):  # noqa: B905
        sketches[hearer] |= sketches[sender]
        for packet in range(has.shape[1]):
            held[hearer] += has[sender, packet] > has[hearer, packet]
            has[hearer, packet] |= has[sender, packet]


@compiled
def _combinations(bases: Bytes, keys: Ints, phase: int, senders: Ints) -> Bytes:
    rows = np.empty((len(senders), bases.shape[2]), np.uint8)
    for row, sender in zip(rows, senders):  # noqa: B905
        recode(bases[sender], mix(keys[sender], phase), row)
    return rows


@compiled
def _absorb(bases: Bytes, has: Bools, held: Ints, sketches: Words, rows: Bytes, told: Ints, hearers: Ints) -> None:
    count = has.shape[1]
    for index, hearer in zip(told, hearers):  # noqa: B905
        if held[hearer] < count and extend_basis(bases[hearer], rows[index], count):
            held[hearer] += 1
            for packet in range(count):
                if rows[index, packet]:
                    has[hearer, packet] = True
                    sketches[hearer] |= np.uint64(1) << np.uint64(packet % 64)


class Bundles:
    """The paper's accounting: a frame delivers all that its sender holds."""

    def __init__(self, holders: Ints, keys: Ints) -> None:
        """`holders` has a row for each episode, and `keys` one key of random draws for each UAV."""
        packets = np.broadcast_to(np.arange(holders.shape[1]), holders.shape)
        self.has = np.zeros((len(keys), holders.shape[1]), np.bool_)
        """The packets that each UAV holds any part of."""
        self.has[holders, packets] = True
        self.held: Ints = self.has.sum(axis=1)
        self.sketches = np.zeros(len(keys), np.uint64)
        np.bitwise_or.at(self.sketches, holders, np.uint64(1) << (packets % 64).astype(np.uint64))

    def pass_on(self, phase: int, senders: Ints, told: Ints, hearers: Ints) -> None:
        """UAV `hearers[k]` decoded `senders[told[k]]`."""
        _pass_bundles(self.has, self.held, self.sketches, senders[told], hearers)


class CodedPackets(Bundles):
    """A frame carries one packet's worth of real bytes: a random combination of what its sender holds."""

    def __init__(self, holders: Ints, keys: Ints) -> None:
        super().__init__(holders, keys)
        count, self._keys = holders.shape[1], keys
        content = np.random.default_rng(0).integers(256, size=(count, _PACKET_BYTES), dtype=np.uint8)
        self._plain = np.hstack((np.eye(count, dtype=np.uint8), content))
        self.bases: Bytes = self.has[:, :, None] * self._plain
        """Each UAV's packets in reduced echelon form."""

    def combinations(self, phase: int, senders: Ints) -> Bytes:
        return _combinations(self.bases, self._keys, phase, senders)

    def pass_on(self, phase: int, senders: Ints, told: Ints, hearers: Ints) -> None:
        _absorb(self.bases, self.has, self.held, self.sketches, self.combinations(phase, senders), told, hearers)

    def decoded(self) -> Bools:
        """Which UAVs have every packet, byte for byte."""
        return np.asarray((self.bases == self._plain).all(axis=(1, 2)))
