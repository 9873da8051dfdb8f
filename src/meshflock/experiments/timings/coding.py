"""Network coding. Each packet made or recovered is a weighted sum of a generation, so its plain XOR is the limit."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from meshflock.core.arrays import Bytes
from meshflock.dissemination.coding import extend_basis, recode, solve
from meshflock.dissemination.spreader import GENERATION_PACKETS
from meshflock.experiments.timings.feature import Feature, timed
from meshflock.experiments.timings.setting import Setting

_PAYLOAD_BYTES = 1250


def features(setting: Setting) -> Iterator[Feature]:
    for generations in setting.sizes(1, 250):
        shape = generations, GENERATION_PACKETS, _PAYLOAD_BYTES
        plain = np.random.default_rng(setting.key("coding")).integers(256, size=shape, dtype=np.uint8)
        plain.flags.writeable = False  # as a block from the store is
        size, xor = f"{plain.size // 1000:,} kB", timed(_xor, plain)
        yield Feature(f"encode, {size}", "XOR of the same rows", xor, timed(_encoded, plain, GENERATION_PACKETS))
        coded = _encoded(plain, 2 * GENERATION_PACKETS)
        yield Feature(f"decode, {size}", "XOR of the same rows", xor, timed(_decoded, coded))


def _encoded(plain: Bytes, packets: int) -> Bytes:
    coded = np.empty((len(plain), packets, GENERATION_PACKETS + _PAYLOAD_BYTES), np.uint8)
    for generation, rows in zip(plain, coded, strict=True):
        for key, row in enumerate(rows):
            recode(generation, key, row)
    return coded


def _decoded(coded: Bytes) -> list[Bytes]:
    width, plain = GENERATION_PACKETS, []
    for rows in coded:
        basis = np.zeros((width, width), np.uint8)
        new = (row for row in rows if extend_basis(basis, row[:width], width))
        plain.append(solve(np.array(list(islice(new, width))), width))
    return plain


def _xor(plain: Bytes) -> None:
    for generation in plain:
        np.bitwise_xor.reduce(np.broadcast_to(generation, (GENERATION_PACKETS, *generation.shape)), axis=1)
