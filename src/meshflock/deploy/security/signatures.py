"""The station's Ed25519 signatures. Each covers the mission, a kind of frame and a stamp."""

import hashlib

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from meshflock.agents.messages import Times
from meshflock.deploy.security.datagrams import RefusedError, encode_stamp
from meshflock.deploy.security.keys import Keys, signing_key
from meshflock.radio.frames import Kind

SIGNATURE_BYTES = 64
TIMES_BYTES = len(Times().encode())
DIGEST_BYTES = 32


def statement(kind: int, body: bytes) -> bytes:
    """What is signed of a body. For an order, its times and a digest of the rest, so a beacon can prove the times."""
    return body[:TIMES_BYTES] + hashlib.sha256(body[TIMES_BYTES:]).digest() if kind == Kind.ORDER else body


class Signatures:
    def __init__(self, keys: Keys) -> None:
        self._mission = hashlib.sha256(keys.mission).digest()
        self._public = Ed25519PublicKey.from_public_bytes(keys.station_public)
        # Anywhere but at the station this yields a key that nobody trusts.
        self._private = signing_key(keys.secret, keys.mission)

    def sign(self, kind: int, stamp: int, stated: bytes) -> bytes:
        return self._private.sign(self._message(kind, stamp, stated))

    def check(self, kind: int, stamp: int, stated: bytes, signature: bytes) -> None:
        try:
            self._public.verify(signature, self._message(kind, stamp, stated))
        except InvalidSignature:
            raise RefusedError("unsigned") from None

    def _message(self, kind: int, stamp: int, stated: bytes) -> bytes:
        return self._mission + bytes([kind]) + encode_stamp(stamp) + stated
