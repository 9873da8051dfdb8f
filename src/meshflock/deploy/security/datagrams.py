"""The datagram: a header in the clear, then what it carries, encrypted and authenticated with ChaCha20-Poly1305."""

import struct
from typing import NamedTuple

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

from meshflock.deploy.security.keys import Entropy
from meshflock.radio.traffic import Channel

VERSION = 1
PART, ENCLOSING = 1, 2
"""Flags: it carries one part of something longer; it carries a whole frame and proofs, in place of a body."""
MOST_BYTES = 1472
"""What UDP over IPv4 carries within an MTU of 1,500."""
STAMP_BYTES, TAG_BYTES = 6, 16
_COUNT_BYTES, _NONCE_BYTES = 9, 12
_HEADER = struct.Struct(f"<BB{STAMP_BYTES}sBH{_COUNT_BYTES}s")  # The nonce is its end: kind, sender and count.
ROOM = MOST_BYTES - _HEADER.size - TAG_BYTES
_CHANNELS = [bytes([channel]) for channel in Channel]


class RefusedError(Exception):
    """What was heard is dropped. The argument is the cause that it is counted under."""


class Header(NamedTuple):
    flags: int
    generation: int
    """Of the swarm key that seals it. Under any other key, the newest that the sender holds."""
    stamp: int
    """When it was sent, in milliseconds of link time."""
    kind: int
    sender: int


def encode_stamp(stamp: int) -> bytes:
    return stamp.to_bytes(STAMP_BYTES, "little", signed=True)


def decode_stamp(opening: bytes) -> int:
    return int.from_bytes(opening[:STAMP_BYTES], "little", signed=True)


def read_header(datagram: bytes) -> Header:
    if len(datagram) > MOST_BYTES:
        raise RefusedError("oversized")
    if len(datagram) < _HEADER.size + TAG_BYTES:
        raise RefusedError("truncated")
    first, generation, stamp, kind, sender, _ = _HEADER.unpack_from(datagram)
    if first >> 4 != VERSION:
        raise RefusedError("foreign")
    return Header(first & 15, generation, decode_stamp(stamp), kind, sender)


def unseal(cipher: ChaCha20Poly1305, channel: Channel, datagram: bytes) -> bytes:
    header = datagram[: _HEADER.size]
    try:
        return cipher.decrypt(header[-_NONCE_BYTES:], datagram[_HEADER.size :], header + _CHANNELS[channel])
    except InvalidTag:
        raise RefusedError("forged") from None


class Sealer:
    """Counts its datagrams from a random 72-bit start, so that nonces depend on neither the disk nor the clock."""

    def __init__(self, entropy: Entropy) -> None:
        self._count = int.from_bytes(entropy(_COUNT_BYTES), "little")

    def seal(self, cipher: ChaCha20Poly1305, channel: Channel, header: Header, content: bytes) -> bytes:
        self._count = (self._count + 1) % 256**_COUNT_BYTES
        flags, generation, stamp, kind, sender = header
        count = self._count.to_bytes(_COUNT_BYTES, "little")
        clear = _HEADER.pack(VERSION << 4 | flags, generation, encode_stamp(stamp), kind, sender, count)
        return clear + cipher.encrypt(clear[-_NONCE_BYTES:], content, clear + _CHANNELS[channel])
