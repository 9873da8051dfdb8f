"""What each hosted UAV holds of each generation, a group of packets that are coded together.

A generation is known everywhere by its key, and here by a column. Which column depends on the batch, so nothing that
a UAV does may depend on it: walk the columns in `by_key` order.
"""

import numpy as np

from meshflock.core.arrays import NO_ROWS, Bytes, Ints, Words, with_room
from meshflock.core.compiled import compiled
from meshflock.core.draws import mix
from meshflock.dissemination.blocks import BlockStore
from meshflock.dissemination.coding import extend_basis, fill_payload, fingerprint, is_made_of, recode, solve

RANK_SHIFT = 24
"""A state is the rank, shifted by this, over a fingerprint of the space held; that is 0 at full rank."""
_NO_DECODER = -1
Ledger = tuple[Ints, Ints, Words]


@compiled
def _set_state(ledger: Ledger, uav: int, column: int, key: int, now: int) -> None:
    state, totals, sketches = ledger
    before, state[uav, column] = state[uav, column], now
    totals[uav, 0] += (now >> RANK_SHIFT) - (before >> RANK_SHIFT)
    totals[uav, 1] ^= (mix(key, before) if before else 0) ^ (mix(key, now) if now else 0)
    sketches[uav] |= np.uint64(1) << np.uint64(mix(key, 0) % 64)


@compiled
def _absorb(
    rows: Bytes,
    columns: Ints,
    row_heard: Ints,
    hearer: Ints,
    sizes: Ints,
    keys: Ints,
    ledger: Ledger,
    decoder: Ints,
    free: Ints,
    bases: Bytes,
    coefficients: Bytes,
) -> tuple[Ints, int]:
    """Returns the state after each reception (0 if it brought nothing new) and how many free decoders were taken."""
    state, after, taken = ledger[0], np.zeros(len(hearer), np.int64), 0
    for k, uav in enumerate(hearer):
        row, column = rows[row_heard[k]], columns[row_heard[k]]
        rank, size = state[uav, column] >> RANK_SHIFT, sizes[column]
        if rank == size:
            continue
        if decoder[uav, column] == _NO_DECODER:
            decoder[uav, column] = free[taken]
            bases[free[taken]] = 0
            taken += 1
        own = decoder[uav, column]
        if extend_basis(bases[own], row[: bases.shape[1]], size):
            copy = coefficients[own, rank]
            for byte in range(len(copy)):
                copy[byte] = row[byte]
            space = 0 if rank + 1 == size else fingerprint(bases[own], size) % (1 << RANK_SHIFT)
            after[k] = (rank + 1) << RANK_SHIFT | space
            _set_state(ledger, uav, column, keys[column], after[k])
    return after, taken


class Holdings:
    """Coded rows are kept as they came and solved once, at full rank; the plain packets then go to the block store.

    Once any hosted UAV has a whole generation, that copy is the batch's exemplar. A row that is made of it, byte for
    byte, is kept as its coefficients alone, which is a fortieth of the memory and changes nothing that a UAV does.
    """

    def __init__(self, hosted: int, width: int, payload_bytes: int, store: BlockStore) -> None:
        self.width, self.payload_bytes, self._store = width, payload_bytes, store
        self._column_of: dict[int, int] = {}
        self.keys = self.by_key = NO_ROWS
        self.sizes = np.zeros(0, np.int64)
        """Packets in each generation; 0 until one of them has been seen."""
        self.state = np.zeros((hosted, 0), np.int64)
        self.totals = np.zeros((hosted, 2), np.int64)
        """For each UAV: the packets that it holds, and a digest that is equal where UAVs hold the same."""
        self.sketches = np.zeros(hosted, np.uint64)
        """For each UAV, a bit for each generation that it has held any part of. Many generations share a bit."""
        self.handles = np.zeros((hosted, 0), np.int64)
        """In the block store, of each whole generation; otherwise 0."""
        self._decoder = np.zeros((hosted, 0), np.int64)
        self._free: list[int] = []
        self._bases = self._coefficients = np.zeros((0, width, width), np.uint8)
        self._exemplars: dict[int, int] = {}
        """Their handles, by column."""
        self._kept: dict[int, Bytes] = {}
        """The whole rows of each decoder that has one which is not made of an exemplar."""

    def columns(self, keys: list[int]) -> Ints:
        """The columns of these generations, which are added if they are new."""
        known = self._column_of
        columns = np.array([known.setdefault(key, len(known)) for key in keys], np.int64)
        if len(known) > len(self.keys):
            self.keys = np.fromiter(known, np.int64, len(known))
            self.by_key = self.keys.argsort(kind="stable")
            self.sizes = with_room(self.sizes, len(known))
            self.state, self.handles = (with_room(each, 0, len(known)) for each in (self.state, self.handles))
            self._decoder = with_room(self._decoder, 0, len(known), fill=_NO_DECODER)
        return columns

    def handle(self, uav: int, key: int) -> int:
        """0 unless the UAV has that generation in whole."""
        return int(self.handles.item(uav, self._column_of[key])) if key in self._column_of else 0

    def put(self, uav: int, column: int, handle: int) -> None:
        """The UAV now has the whole generation, which is in the store."""
        self.sizes[column] = size = len(self._store.get(handle)) // self.payload_bytes
        self._replace(uav, column, handle, size << RANK_SHIFT)
        self._exemplars.setdefault(column, handle)

    def forget(self, uav: int, column: int) -> None:
        self._replace(uav, column, 0, 0)

    def recode(self, uav: int, column: int, key: int, out: Bytes) -> None:
        """Fill `out` with a random combination of what the UAV holds."""
        if handle := self.handles.item(uav, column):
            recode(self._packets(handle), key, out)
            return
        decoder, rank = self._decoder.item(uav, column), self.state.item(uav, column) >> RANK_SHIFT
        if decoder in self._kept:
            recode(self._kept[decoder][:rank], key, out)
        else:
            recode(self._coefficients[decoder, :rank], key, out[: self.width])
            fill_payload(out, self._packets(self._exemplars[column]))

    def absorb(self, rows: Bytes, columns: Ints, row_heard: Ints, hearer: Ints) -> tuple[Ints, list[tuple[int, int]]]:
        """UAV `hearer[k]` heard `rows[row_heard[k]]`. The sizes of the rows' generations must be set.

        Returns the receptions that were new to their hearer, and each (UAV, column) that they completed.
        """
        if len(self._free) < len(hearer):
            had = len(self._bases)
            pools = self._bases, self._coefficients
            self._bases, self._coefficients = (with_room(pool, had + len(hearer)) for pool in pools)
            self._free[:0] = range(len(self._bases) - 1, had - 1, -1)
        free = np.array(self._free[: -len(hearer) - 1 : -1], np.int64)
        decoders = self._decoder, free, self._bases, self._coefficients
        after, taken = _absorb(rows, columns, row_heard, hearer, self.sizes, self.keys, self._ledger, *decoders)
        del self._free[len(self._free) - taken :]
        new = after.nonzero()[0]
        if not len(new):
            return new, []
        indices, uavs, ranks = row_heard[new], hearer[new], after[new] >> RANK_SHIFT
        column_heard = columns[indices]
        self._keep_payloads(rows, indices, column_heard, self._decoder[uavs, column_heard], ranks)
        full = ranks == self.sizes[column_heard]
        completed = list(zip(uavs[full].tolist(), column_heard[full].tolist(), strict=True))
        for uav, column in completed:
            self._solve(uav, column)
        return new, completed

    def _keep_payloads(self, rows: Bytes, indices: Ints, columns: Ints, decoders: Ints, ranks: Ints) -> None:
        """`rows[indices[k]]` has brought `decoders[k]` to `ranks[k]`."""
        exemplars, kept = self._exemplars, self._kept
        strange = {
            index
            for index, column in dict(zip(indices.tolist(), columns.tolist(), strict=True)).items()
            if not (column in exemplars and is_made_of(rows[index], self._packets(exemplars[column])))
        }
        if not (strange or kept):
            return
        for index, column, decoder, rank in np.column_stack((indices, columns, decoders, ranks)).tolist():
            if index in strange and decoder not in kept:
                kept[decoder] = np.empty((self.width, rows.shape[1]), np.uint8)
                for row, coefficients in zip(kept[decoder], self._coefficients[decoder, : rank - 1], strict=False):
                    row[: self.width] = coefficients
                    fill_payload(row, self._packets(exemplars[column]))
            if decoder in kept:
                kept[decoder][rank - 1] = rows[index]

    def _solve(self, uav: int, column: int) -> None:
        rows = self._kept.get(self._decoder.item(uav, column))
        if rows is None:
            handle = self._exemplars[column]
        else:
            handle = self._store.put(solve(rows[: self.sizes[column]], self.width).tobytes())
        self._release(uav, column)
        self.handles[uav, column] = handle
        self._exemplars.setdefault(column, handle)

    def _packets(self, handle: int) -> Bytes:
        return np.frombuffer(self._store.get(handle), np.uint8).reshape(-1, self.payload_bytes)

    def _replace(self, uav: int, column: int, handle: int, state: int) -> None:
        self._release(uav, column)
        self.handles[uav, column] = handle
        _set_state(self._ledger, uav, column, int(self.keys[column]), state)

    def _release(self, uav: int, column: int) -> None:
        if (decoder := self._decoder.item(uav, column)) != _NO_DECODER:
            self._free.append(decoder)
            self._kept.pop(decoder, None)
            self._decoder[uav, column] = _NO_DECODER

    @property
    def _ledger(self) -> Ledger:
        return self.state, self.totals, self.sketches
