import numpy as np
import pytest

from meshflock.dissemination.coding import INVERSE, PRODUCT, extend_basis, fingerprint, recode, solve


def combination(rows, key, size):
    out = np.empty(size, np.uint8)
    recode(rows, key, out)
    return out


def test_the_tables_are_those_of_a_field():
    a, b, c = np.random.default_rng(0).integers(256, size=(3, 5000))
    assert (PRODUCT[a, b ^ c] == PRODUCT[a, b] ^ PRODUCT[a, c]).all()
    assert (PRODUCT[a, PRODUCT[b, c]] == PRODUCT[PRODUCT[b, a], c]).all()
    assert (PRODUCT[np.arange(1, 256), INVERSE[1:]] == 1).all()


@pytest.mark.parametrize("count", [1, 2, 13, 32])
def test_combinations_of_combinations_decode_at_full_rank(count):
    packets = np.random.default_rng(count).integers(256, size=(count, 50), dtype=np.uint8)
    relayed = np.array([combination(packets, key, 32 + 50) for key in range(count + 2)])
    basis, kept = np.zeros((32, 32), np.uint8), []
    for key in range(100, 104 + count):
        row = combination(relayed, key, 32 + 50)
        if extend_basis(basis, row[:32], count):
            kept.append(row)
    assert len(kept) == count
    assert (solve(np.array(kept), 32) == packets).all()


def test_a_fingerprint_depends_on_the_space_alone():
    rows = np.random.default_rng(1).integers(256, size=(4, 8), dtype=np.uint8)

    def of(vectors):
        basis = np.zeros((8, 8), np.uint8)
        for vector in vectors:
            extend_basis(basis, vector, 8)
        return fingerprint(basis, 8)

    assert of(rows[:3]) == of([combination(rows[:3], key, 8) for key in range(6)]) != of(rows[1:])
