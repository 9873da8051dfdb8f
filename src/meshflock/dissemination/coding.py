"""Random linear network coding over GF(256). A coded row is `width` coefficients followed by the payload."""

import numpy as np

from meshflock.core.arrays import Bytes
from meshflock.core.compiled import compiled
from meshflock.core.draws import mix

_POLYNOMIAL = 0x11D


def _multiplication_table() -> Bytes:
    table, doubled, factor = np.zeros((256, 256), np.int64), np.arange(256), np.arange(256)
    for bit in range(8):
        table ^= np.outer(doubled, factor >> bit & 1)
        doubled = doubled << 1 ^ (doubled >> 7) * _POLYNOMIAL
    return table.astype(np.uint8)


PRODUCT = _multiplication_table()
INVERSE = (PRODUCT == 1).argmax(axis=1).astype(np.uint8)


@compiled
def combine(weights: Bytes, rows: Bytes, out: Bytes) -> None:
    """The weighted sum of the rows. Horner's rule over the weights' bits needs only XOR and shifts: it vectorises."""
    out[:] = 0
    picked = np.empty(len(rows), np.int64)
    for bit in range(7, -1, -1):
        for k in range(len(out)):
            out[k] = (out[k] << 1) ^ ((out[k] >> 7) * (_POLYNOMIAL & 0xFF))
        count = 0
        for index in range(len(rows)):
            picked[count] = index
            count += weights[index] >> bit & 1
        # Four rows a pass halve the time.
        for at in range(0, count - 3, 4):
            a, b, c, d = rows[picked[at]], rows[picked[at + 1]], rows[picked[at + 2]], rows[picked[at + 3]]
            for k in range(len(out)):
                out[k] ^= a[k] ^ b[k] ^ c[k] ^ d[k]
        for index in picked[count - count % 4 : count]:
            row = rows[index]
            for k in range(len(out)):
                out[k] ^= row[k]


@compiled
def recode(rows: Bytes, key: int, out: Bytes) -> None:
    """Fill `out` with a random combination of coded rows, or of plain packets, which are shorter than it."""
    weights = np.empty(len(rows), np.uint8)
    for index in range(len(rows)):
        weights[index] = 1 + mix(key, index) % 255
    width = len(out) - rows.shape[1]
    for index in range(width):
        out[index] = weights[index] if index < len(rows) else 0
    combine(weights, rows, out[width:])


@compiled
def fill_payload(row: Bytes, packets: Bytes) -> None:
    """Give a coded row the payload that its coefficients make of these plain packets."""
    combine(row, packets, row[len(row) - packets.shape[1] :])


@compiled
def is_made_of(row: Bytes, packets: Bytes) -> bool:
    """Whether a coded row's payload is what its coefficients make of these plain packets."""
    made, differs = np.empty(packets.shape[1], np.uint8), 0
    combine(row, packets, made)
    payload = row[len(row) - len(made) :]
    for k in range(len(made)):
        differs |= made[k] ^ payload[k]
    return not differs


@compiled
def _add_multiple(row: Bytes, factor: int, other: Bytes) -> None:
    if factor:
        for k in range(len(row)):
            row[k] ^= PRODUCT[factor, other[k]]


@compiled
def extend_basis(basis: Bytes, coefficients: Bytes, size: int) -> bool:
    """Add a vector to a basis in reduced echelon form, whose row p has its pivot in column p or is zero.

    Returns whether the vector was new. Only the first `size` columns may hold a pivot.
    """
    rest = coefficients.copy()
    for pivot in range(size):
        if basis[pivot, pivot]:
            _add_multiple(rest, rest[pivot], basis[pivot])
    for pivot in range(size):
        if rest[pivot]:
            _add_multiple(basis[pivot], INVERSE[rest[pivot]], rest)
            for row in range(pivot):
                _add_multiple(basis[row], basis[row, pivot], basis[pivot])
            return True
    return False


@compiled
def fingerprint(basis: Bytes, size: int) -> int:
    """A hash of the spanned space: the reduced echelon form is the same however the space was reached."""
    digest = 0
    for row in range(size):
        if basis[row, row]:
            folded = 0
            for column in range(row, size):
                folded = (folded * 257 + basis[row, column]) & 0x3FFFFFFFFFFFFF
            digest = mix(digest + row, folded)
    return digest


@compiled
def solve(rows: Bytes, width: int) -> Bytes:
    """The plain packets behind as many independent coded rows."""
    size = len(rows)
    # Reducing [coefficients | identity] leaves the inverse on the right.
    reduced, augmented = np.zeros((size, 2 * size), np.uint8), np.empty(2 * size, np.uint8)
    for index in range(size):
        for column in range(size):
            augmented[column], augmented[size + column] = rows[index, column], column == index
        extend_basis(reduced, augmented, size)
    packets, whole = np.empty((size, rows.shape[1] - width), np.uint8), np.empty(rows.shape[1], np.uint8)
    for index in range(size):
        combine(reduced[index, size:], rows, whole)
        for k in range(packets.shape[1]):
            packets[index, k] = whole[width + k]
    return packets
