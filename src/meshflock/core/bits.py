"""Sets held as the bits of a word."""

import numpy as np

from meshflock.core.compiled import compiled


@compiled
def bit_count(word: np.uint64) -> int:
    """LLVM turns this loop into one instruction."""
    count = 0
    while word:
        word &= word - np.uint64(1)
        count += 1
    return count
