"""Random draws as a hash of seed, purpose and counters, so that no draw depends on the batch or on call order."""

import hashlib

import numpy as np

from meshflock.core.arrays import Floats
from meshflock.core.compiled import compiled


def stream(seed: int, purpose: str) -> int:
    """The key of an independent stream of draws. It fits a signed 64-bit integer."""
    return int.from_bytes(hashlib.sha256(f"{seed}/{purpose}".encode()).digest()[:8], "little") >> 1


@compiled
def mix(key: int, counter: int) -> int:
    """63 well-mixed bits (the SplitMix64 finaliser). Nest calls to draw on several counters."""
    z = np.uint64(key) + (np.uint64(counter) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(1))  # type: ignore[return-value]


@compiled
def uniform(key: int, counter: int) -> float:
    """A draw from [0, 1)."""
    return (mix(key, counter) >> 10) / 9007199254740992.0


@compiled
def uniforms(key: int, count: int) -> Floats:
    """The draws for counters 0 to count - 1."""
    draws = np.empty(count)
    for counter in range(count):
        draws[counter] = uniform(key, counter)
    return draws
