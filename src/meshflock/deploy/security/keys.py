"""One machine's keys for one mission, and the private file that holds them."""

import json
import os
import stat
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from meshflock.core.atomic import replacing
from meshflock.core.errors import InputError

FORMAT = 1
KEY_BYTES = 32
_NUMBERS, _KEYS = ("node", "nodes", "station"), ("station_public", "shared", "secret")
_MOST_FILE_BYTES = 4096

Entropy = Callable[[int], bytes]


def derive(secret: bytes, mission: bytes, purpose: str) -> bytes:
    return HKDF(SHA256(), KEY_BYTES, salt=mission, info=f"meshflock {purpose}".encode()).derive(secret)


def signing_key(station_secret: bytes, mission: bytes) -> Ed25519PrivateKey:
    return Ed25519PrivateKey.from_private_bytes(derive(station_secret, mission, "signing"))


@dataclass(frozen=True)
class Keys:
    node: int
    nodes: int
    station: int
    mission: bytes = field(repr=False)
    station_public: bytes = field(repr=False)
    shared: bytes = field(repr=False)
    """Every machine has it. The first swarm key comes from it."""
    secret: bytes = field(repr=False)
    """Only this machine and the station have it. Every other machine's comes from the station's."""

    def between(self, node: int, purpose: str) -> bytes:
        """A key that only `node` and the station have. Ask as one of the two."""
        secret = self.secret if node == self.node else _secret_of(node, self.secret, self.mission)
        return derive(secret, self.mission, purpose)

    def save(self, path: Path) -> None:
        fields = {name: value.hex() if isinstance(value, bytes) else value for name, value in asdict(self).items()}
        with replacing(path) as file:
            os.fchmod(file.fileno(), 0o600)
            file.write(json.dumps({"format": FORMAT, **fields}, indent=1).encode())

    @classmethod
    def load(cls, path: Path) -> "Keys":
        try:
            with path.open("rb") as file:
                if os.fstat(file.fileno()).st_mode & (stat.S_IRWXG | stat.S_IRWXO):
                    raise InputError(f"{path}: other users may read or change these keys. Run: chmod 600 {path}")
                keys = cls._parse(file.read(_MOST_FILE_BYTES))
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}. Copy this machine's bundle again, as its user.") from None
        if keys is None:
            raise InputError(f"{path}: not a key file of format {FORMAT}. Copy this machine's bundle again.")
        return keys

    @classmethod
    def _parse(cls, text: bytes) -> "Keys | None":
        """Raises nothing, since a parser's error carries the text that it was given."""
        try:
            fields = json.loads(text)
            node, nodes, station = (int(fields[name]) for name in _NUMBERS)
            mission, *secrets = (bytes.fromhex(fields[name]) for name in ("mission", *_KEYS))
            sound = fields["format"] == FORMAT and {*map(len, secrets)} == {KEY_BYTES}
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
            return None
        numbered = 0 <= node < nodes <= 2**16 and 0 <= station < nodes
        return cls(node, nodes, station, mission, *secrets) if sound and numbered else None


def _secret_of(node: int, station_secret: bytes, mission: bytes) -> bytes:
    return derive(station_secret, mission, f"node {node}")


def issue(nodes: int, station: int, mission: bytes, entropy: Entropy = os.urandom) -> list[Keys]:
    """New keys for every machine, by node."""
    shared, root = entropy(KEY_BYTES), entropy(KEY_BYTES)
    public = signing_key(root, mission).public_key().public_bytes_raw()
    return [
        Keys(
            node, nodes, station, mission, public, shared, root if node == station else _secret_of(node, root, mission)
        )
        for node in range(nodes)
    ]
