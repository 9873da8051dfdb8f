import tracemalloc

import numpy as np
import pytest

from meshflock.dissemination.holdings import Holdings
from meshflock.sim.block_store import DiskStore

SIZE, PAYLOAD = 32, 1248
BLOCK = np.random.default_rng(0).bytes(SIZE * PAYLOAD)


def batch(hosted, whole=()):
    store = DiskStore()
    holdings = Holdings(hosted, SIZE, PAYLOAD, store)
    holdings.columns([7])
    holdings.sizes[0] = SIZE
    for uav in whole:
        holdings.put(uav, 0, store.put(BLOCK))
    return holdings, store


def recoded(holdings, uav, key):
    row = np.empty(SIZE + PAYLOAD, np.uint8)
    holdings.recode(uav, 0, key, row)
    return row


def hear(holdings, row, *uavs):
    return holdings.absorb(row[None], np.array([0]), np.zeros(len(uavs), np.int64), np.array(uavs))[1]


@pytest.mark.parametrize("spoilt", [None, 0, 9, SIZE - 1])
def test_a_uav_beside_the_source_sends_and_decodes_what_it_would_alone(spoilt):
    (beside, its_store), (alone, own_store) = batch(2, whole=[1]), batch(1)
    for key in range(SIZE):
        row = recoded(beside, 1, key)
        row[-1] ^= key == spoilt
        assert hear(beside, row, 0) == hear(alone, row, 0) == [(0, 0)] * (key == SIZE - 1)
        assert (recoded(beside, 0, key) == recoded(alone, 0, key)).all()
    decoded = its_store.get(beside.handles.item(0, 0))
    assert decoded == own_store.get(alone.handles.item(0, 0))
    assert (decoded == BLOCK) == (spoilt is None)


def test_a_batch_keeps_no_payload_that_it_can_make_again():
    holdings, _ = batch(501, whole=[500])
    hear(holdings, recoded(holdings, 500, 0), 0)
    tracemalloc.start()
    for key in range(1, 20):
        hear(holdings, recoded(holdings, 500, key), *range(500))
    held_bytes, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert holdings.totals[:500, 0].min() == 19
    assert held_bytes < 500 * len(BLOCK) / 5
