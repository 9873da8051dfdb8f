"""The swarm key's generations, and the station's signed notice that brings a new one and names the revoked.

A notice comes in pages. Each holds the key wrapped for a few machines, so anyone may keep it and pass it on.
"""

import contextlib
import math
import struct
from typing import NamedTuple

from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.keywrap import aes_key_unwrap, aes_key_wrap

from meshflock.agents.messages import pack_frames, unpack_frames
from meshflock.core.errors import InputError
from meshflock.deploy.memory import Memory
from meshflock.deploy.security.datagrams import RefusedError
from meshflock.deploy.security.keys import KEY_BYTES, Keys, derive
from meshflock.deploy.security.signatures import SIGNATURE_BYTES, Signatures
from meshflock.radio.frames import Kind, MalformedFrameError

NODES_A_PAGE = 24
GRACE_MS = 5000
"""How long after a change the key before it is still taken."""
_LAST_GENERATION = 255
_WRAPPED_BYTES = KEY_BYTES + 8
_HEAD = struct.Struct("<BqH")  # the generation, the stamp from which it is used, and the page's index
_MEMORY_NAME = "link-keys-1"


class Notice(NamedTuple):
    generation: int
    used_from: int


class _Held(NamedTuple):
    notice: Notice
    cipher: ChaCha20Poly1305
    page: bytes


class Keyring:
    def __init__(self, keys: Keys, signatures: Signatures, memory: Memory, present: int) -> None:
        """Here and below, `present` is the stamp of this moment."""
        self._keys, self._signatures, self._memory = keys, signatures, memory
        self._bitmap_bytes, self.page_count = math.ceil(keys.nodes / 8), math.ceil(keys.nodes / NODES_A_PAGE)
        self.notice = Notice(0, -(2**63))
        """The newest that is known, though this machine's page of it may not be."""
        self.pages: dict[int, bytes] = {}
        self.revoked: set[int] = set()
        first = ChaCha20Poly1305(derive(keys.shared, keys.mission, "swarm"))
        self._in_use = self._newest = _Held(self.notice, first, b"")
        self._taken_until = {0: (first, math.inf)}
        with contextlib.suppress(MalformedFrameError, RefusedError):  # The swarm has what a damaged disk has lost.
            for page in filter(None, unpack_frames(memory.read(_MEMORY_NAME) or b"")):
                self._file(present, page)

    @property
    def generation(self) -> int:
        """The newest that this machine holds."""
        return self._newest.notice.generation

    def for_sending(self, present: int) -> tuple[int, ChaCha20Poly1305]:
        if present >= self._newest.notice.used_from:
            self._in_use = self._newest
        return self._in_use.notice.generation, self._in_use.cipher

    def for_opening(self, present: int, generation: int) -> ChaCha20Poly1305 | None:
        cipher, until = self._taken_until.get(generation, (None, 0))
        return cipher if present <= until else None

    def announce(self, present: int, used_from: int, key: bytes, revoked: set[int]) -> None:
        """At the station."""
        if self.notice.generation == _LAST_GENERATION:
            raise InputError(f"the swarm key has been changed {_LAST_GENERATION} times. Land, and make new bundles.")
        keys, generation = self._keys, self.notice.generation + 1
        bitmap = sum(1 << node for node in revoked).to_bytes(self._bitmap_bytes, "little")
        for index in range(self.page_count):
            wrapped = (
                bytes(_WRAPPED_BYTES) if node in revoked else aes_key_wrap(keys.between(node, "wrapping"), key)
                for node in range(keys.nodes)[index * NODES_A_PAGE :][:NODES_A_PAGE]
            )
            content = _HEAD.pack(generation, used_from, index) + bitmap + b"".join(wrapped)
            self._file(present, content + self._signatures.sign(Kind.KEY, 0, content))
        self._save()

    def hear(self, present: int, page: bytes) -> int | None:
        """The page's index, if it is news."""
        if (index := self._file(present, page)) is not None:
            self._save()
        return index

    def _save(self) -> None:
        self._memory.write(_MEMORY_NAME, pack_frames([self._in_use.page, self._newest.page, *self.pages.values()]))

    def _file(self, present: int, page: bytes) -> int | None:
        if len(page) < _HEAD.size + SIGNATURE_BYTES:
            raise MalformedFrameError("the page is cut short")
        generation, used_from, index = _HEAD.unpack_from(page)
        notice, node, entries = Notice(generation, used_from), self._keys.node, _HEAD.size + self._bitmap_bytes
        if notice < self.notice or (notice == self.notice and index in self.pages):
            return None
        self._signatures.check(Kind.KEY, 0, page[:-SIGNATURE_BYTES], page[-SIGNATURE_BYTES:])
        if notice > self.notice:
            bitmap = int.from_bytes(page[_HEAD.size : entries], "little")
            self.notice, self.pages = notice, {}
            self.revoked |= {each for each in range(self._keys.nodes) if bitmap >> each & 1}
        self.pages[index] = page
        if index == node // NODES_A_PAGE and node not in self.revoked:
            wrapped = page[entries + node % NODES_A_PAGE * _WRAPPED_BYTES :][:_WRAPPED_BYTES]
            key = aes_key_unwrap(self._keys.between(node, "wrapping"), wrapped)
            self._adopt(present, _Held(notice, ChaCha20Poly1305(key), page))
        return int(index)

    def _adopt(self, present: int, held: _Held) -> None:
        """A key that is replaced before its time is never used, since not all may have had it."""
        self.for_sending(present)
        for old in self._in_use, self._newest:
            self._taken_until[old.notice.generation] = old.cipher, held.notice.used_from + GRACE_MS
        self._newest = held
        self._taken_until[held.notice.generation] = held.cipher, math.inf
