"""All that one machine's link needs to prove what it sends, and to check what it hears."""

from typing import NamedTuple

from meshflock.agents.briefing import Briefing
from meshflock.deploy.memory import Memory
from meshflock.deploy.security.ciphers import Ciphers
from meshflock.deploy.security.claims import Claims
from meshflock.deploy.security.freshness import LinkTime
from meshflock.deploy.security.keyring import Keyring
from meshflock.deploy.security.keys import Entropy, Keys
from meshflock.deploy.security.rekeying import Rekeying
from meshflock.deploy.security.signatures import Signatures


class Trust(NamedTuple):
    time: LinkTime
    signatures: Signatures
    ring: Keyring
    ciphers: Ciphers
    rekeying: Rekeying
    claims: Claims

    @classmethod
    def of(cls, keys: Keys, briefing: Briefing, memory: Memory, now: float, entropy: Entropy) -> "Trust":
        time, signatures = LinkTime(memory, now), Signatures(keys)
        ring = Keyring(keys, signatures, memory, time.stamp(now))
        rekeying = Rekeying(keys, ring, time, briefing.radio.ground_bit_s, entropy)
        return cls(time, signatures, ring, Ciphers(keys, ring), rekeying, Claims(keys, briefing, signatures, time))
