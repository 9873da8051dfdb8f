"""Which key seals what."""

from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

from meshflock.deploy.security.datagrams import Header
from meshflock.deploy.security.keyring import Keyring
from meshflock.deploy.security.keys import Keys, derive
from meshflock.radio.frames import Kind
from meshflock.radio.traffic import Channel


class Ciphers:
    """What goes to the station has its sender's own key. Notices have one that never changes, since they must reach
    those who lack the swarm key. All else has the swarm key. `present` is the stamp of this moment.
    """

    def __init__(self, keys: Keys, ring: Keyring) -> None:
        self._node, self._is_station, self._ring = keys.node, keys.node == keys.station, ring
        self._for_notices = ChaCha20Poly1305(derive(keys.shared, keys.mission, "notices"))
        senders = range(keys.nodes) if self._is_station else [keys.node]
        self._uplinks = {node: ChaCha20Poly1305(keys.between(node, "uplink")) for node in senders}

    def for_sealing(self, present: int, channel: Channel, kind: int) -> tuple[int, ChaCha20Poly1305]:
        """With the generation for the header."""
        if kind == Kind.KEY:
            return self._ring.generation, self._for_notices
        if channel == Channel.GROUND and not self._is_station:
            return self._ring.generation, self._uplinks[self._node]
        return self._ring.for_sending(present)

    def for_opening(self, present: int, header: Header) -> ChaCha20Poly1305 | None:
        if header.kind == Kind.KEY:
            return self._for_notices
        return self._uplinks[header.sender] if self._is_station else self._ring.for_opening(present, header.generation)
