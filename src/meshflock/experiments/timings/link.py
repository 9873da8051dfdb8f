"""The secure link, on this machine's loopback. The limit is the cipher and the system's calls, with nothing between."""

import socket
from collections.abc import Iterator
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

from meshflock.agents.briefing import Briefing
from meshflock.deploy.memory import Memory
from meshflock.deploy.security.datagrams import MOST_BYTES
from meshflock.deploy.security.keys import issue
from meshflock.deploy.udp.link import Link
from meshflock.experiments.timings.feature import Feature, timed
from meshflock.experiments.timings.setting import Setting
from meshflock.radio.frames import OVERHEAD, Kind, unwrap, wrap
from meshflock.radio.traffic import Channel
from meshflock.scenario.load import resolve
from meshflock.scenario.scenario import Scenario
from meshflock.scenario.settings import Settings

_FRAMES, _STATION = 1000, 2
_PAIR = {"swarm": {"formation": {"grid": [2, 1], "spacing_m": 50}}}


def features(setting: Setting) -> Iterator[Feature]:
    scenario = resolve(Settings.model_validate(_PAIR), Path())
    packet, call = wrap(Kind.PACKET, 0, bytes(1400 - OVERHEAD)), wrap(Kind.CALL, _STATION, bytes(40))
    yield Feature(
        f"link, {_FRAMES:,} full frames",
        "cipher, send, recv",
        timed(_bare, packet, signed=False),
        timed(_through_links, scenario, Channel.MESH, packet),
    )
    yield Feature(
        f"link, {_FRAMES:,} signed calls",
        "those and Ed25519",
        timed(_bare, call, signed=True),
        timed(_through_links, scenario, Channel.GROUND, call),
    )


def _to_itself() -> socket.socket:
    udp = socket.socket(type=socket.SOCK_DGRAM)
    udp.bind(("127.0.0.1", 0))
    udp.connect(udp.getsockname())
    return udp


def _bare(frame: bytes, signed: bool) -> None:
    cipher, private = ChaCha20Poly1305(ChaCha20Poly1305.generate_key()), Ed25519PrivateKey.generate()
    public = private.public_key()
    with _to_itself() as udp:
        for count in range(_FRAMES):
            nonce = count.to_bytes(12, "little")
            udp.send(cipher.encrypt(nonce, frame, None))
            cipher.decrypt(nonce, udp.recv(MOST_BYTES), None)
            if signed:
                public.verify(private.sign(frame), frame)


def _through_links(scenario: Scenario, channel: Channel, frame: bytes) -> None:
    keys, briefing = issue(_STATION + 1, _STATION, b"timings"), Briefing.of(scenario)
    sender, hearer = (
        Link(keys[node], briefing, scenario.settings.link, Memory(), 0.0) for node in (unwrap(frame).sender, 1)
    )
    heard = 0
    with _to_itself() as udp:
        for count in range(_FRAMES):
            now = count * briefing.radio.phase_s
            sender.send(now, channel, frame)
            for its_channel, datagram in sender.due(now):
                udp.send(datagram)
                heard += len(hearer.receive(now, its_channel, udp.recv(MOST_BYTES)))
    assert heard == _FRAMES
