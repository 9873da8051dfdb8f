"""Where decoded bytes live. The back end supplies the store, so agents do no I/O."""

import hashlib
from typing import Protocol


class BlockStore(Protocol):
    def put(self, block: bytes) -> bytes:
        """Keep a block, and return the handle that gets it back."""

    def get(self, handle: bytes) -> bytes: ...


class MemoryStore:
    """Addressed by content, so a block that many hosted UAVs decode is held once."""

    def __init__(self) -> None:
        self._blocks: dict[bytes, bytes] = {}

    def put(self, block: bytes) -> bytes:
        handle = hashlib.sha256(block).digest()
        self._blocks.setdefault(handle, block)
        return handle

    def get(self, handle: bytes) -> bytes:
        return self._blocks[handle]
