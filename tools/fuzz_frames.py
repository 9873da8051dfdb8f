"""Fuzz all that reads the air, with atheris: fuzz_frames.py FOLDER -runs=1000000 -seed=1, or libFuzzer's other options.

The targets are the deployed programs of a UAV, a relay, the station and a ground device, in flight and in virtual time.
An input is either a datagram as it is, or content that is first sealed, and signed if need be, with its sender's true
keys. Programs keep their state over many inputs, so it takes the seed, not the last input, to repeat a failure.
"""

import dataclasses
import inspect
import json
import logging
import random
import shutil
import struct
import sys
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import atheris
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

from meshflock.agents.agent import Event
from meshflock.deploy.memory import Memory
from meshflock.deploy.programs.bundle import Bundle
from meshflock.deploy.programs.bundling import write_bundles
from meshflock.deploy.programs.journal import Journal
from meshflock.deploy.programs.logbook import Entry, Reader
from meshflock.deploy.programs.manifest import INBOX, LOGS, OUTBOX, RESULTS, STATE
from meshflock.deploy.programs.members import DeviceNode, VehicleNode, kinematic_airframe
from meshflock.deploy.programs.node import Means, Node
from meshflock.deploy.programs.station import StationNode
from meshflock.deploy.security.datagrams import Header, Sealer
from meshflock.deploy.security.keys import derive, issue
from meshflock.deploy.security.signatures import SIGNATURE_BYTES, Signatures, statement
from meshflock.deploy.udp.link import peek
from meshflock.radio import frames
from meshflock.radio.frames import Kind
from meshflock.radio.traffic import Channel
from meshflock.scenario.load import resolve
from meshflock.scenario.settings import Settings

MISSION = {
    "swarm": {"formation": {"grid": [4, 1], "spacing_m": 70}, "speed_m_s": 20},
    "relay": {"devices": {"positions": {0: [0, 0, 0], 1: [20, 0, 0]}}, "rounds": 20},
}
CUT_OFF, UAV, DESTROYED, RELAY, STATION, DEVICE, NODES = 0, 1, 2, 4, 5, 6, 8
KEYS = issue(NODES, STATION, b"fuzz", random.Random(0).randbytes)
HEARERS = UAV, RELAY, STATION, DEVICE
INPUT = struct.Struct("<6B")  # whether it is sealed first, the channel, the hearer, then the flags, kind and sender
START, STEP_S, INPUTS_A_FLIGHT, INPUTS_A_STATUS = 1.8e9, 0.01, 4000, 100


class Flight:
    """Every machine's program, from boot until the swarm flies. One UAV has no ground link once it does."""

    def __init__(self, bundles: list[Bundle]) -> None:
        self.now, self.nodes = START, [self._boot(bundle) for bundle in bundles]
        self.aired: list[tuple[Channel, bytes]] = []
        while self.nodes[STATION].marshal.unfit(self.now):
            self.run(0.1)
        self.nodes[STATION].answer(self.now, ["start"])
        while not all(node.sortie and node.sortie.epoch < self.now for node in self.nodes):
            self.run(0.1)

    def run(self, seconds: float, cut_off: int | None = None) -> None:
        for _ in range(round(seconds / STEP_S)):
            self.now += STEP_S
            for sender, node in enumerate(self.nodes):
                for channel, datagram in node.step(self.now) if node.wake <= self.now else ():
                    self.aired.append((channel, datagram))
                    for hearer, other in enumerate(self.nodes):
                        if channel != Channel.GROUND or cut_off not in (sender, hearer):
                            other.receive(self.now, channel, datagram)

    @staticmethod
    def _boot(bundle: Bundle) -> Node:
        for part in STATE, LOGS, RESULTS, INBOX, OUTBOX:
            shutil.rmtree(bundle.folder / part, ignore_errors=True)
            (bundle.folder / part).mkdir()
        means = Means(Memory(), None, random.Random(bundle.node).randbytes)
        if bundle.node < STATION:
            return VehicleNode(bundle, means, START, kinematic_airframe(bundle, means.memory))
        return (StationNode if bundle.node == STATION else DeviceNode)(bundle, means, START)


class Insider:
    """Has every key."""

    def __init__(self) -> None:
        self._sealer, self._signatures = Sealer(random.Random(0).randbytes), Signatures(KEYS[STATION])
        self._swarm = ChaCha20Poly1305(derive(KEYS[0].shared, b"fuzz", "swarm"))
        self._notices = ChaCha20Poly1305(derive(KEYS[0].shared, b"fuzz", "notices"))
        self._uplinks = [ChaCha20Poly1305(keys.between(keys.node, "uplink")) for keys in KEYS]

    def seal(self, channel: Channel, header: Header, content: bytes) -> bytes:
        cipher = self._swarm
        if header.kind == Kind.KEY:
            cipher = self._notices
        elif header.sender == STATION:
            content += self._signatures.sign(header.kind, header.stamp, statement(header.kind, content))
        elif channel == Channel.GROUND:
            cipher = self._uplinks[header.sender]
        return self._sealer.seal(cipher, channel, header, content)


class Target:
    def __init__(self, bundles: list[Bundle]) -> None:
        self._bundles, self._insider, self._inputs = bundles, Insider(), 0

    def __call__(self, data: bytes) -> None:
        if self._inputs % INPUTS_A_FLIGHT == 0:
            self._flight = Flight(self._bundles)
        self._inputs += 1
        seals, channel, hearer, flags, kind, sender = INPUT.unpack(data[: INPUT.size].ljust(INPUT.size, b"\0"))
        flight, channel, content = self._flight, Channel(channel % len(Channel)), data[INPUT.size :]
        flight.now += STEP_S / len(HEARERS)
        if seals:
            header = Header(flags % 4, 0, int(flight.now * 1000), kind, sender % NODES)
            content = self._insider.seal(channel, header, content)
        flight.nodes[HEARERS[hearer % len(HEARERS)]].receive(flight.now, channel, content)
        for node in (flight.nodes[each] for each in HEARERS):
            if node.wake <= flight.now:
                node.step(flight.now)
            if self._inputs % INPUTS_A_STATUS == 0:
                json.dumps(node.answer(flight.now, []), allow_nan=False)


def seeds(bundles: list[Bundle]) -> Iterator[bytes]:
    """What the links seal while the swarm shares a file, heals, changes its key and lands."""
    with mock.patch.object(Sealer, "seal", autospec=True, side_effect=Sealer.seal) as seal:
        flight = Flight(bundles)
        (bundles[CUT_OFF].folder / OUTBOX / "note").write_bytes(bytes(2000))
        for command, seconds in (["destroy", str(DESTROYED)], 9), (["rekey"], 1), (["land"], 1):
            flight.nodes[STATION].answer(flight.now, command)
            flight.run(seconds, CUT_OFF)
    for channel, datagram in {peek(each[1])[1]: each for each in flight.aired}.values():
        yield INPUT.pack(0, channel, 0, 0, 0, 0) + datagram
    unlike = {}
    for (_, _, channel, (flags, _, _, kind, sender), content), _ in seal.call_args_list:
        unsigned = content[:-SIGNATURE_BYTES] if sender == STATION and kind != Kind.KEY else content
        unlike.setdefault((channel, flags, kind, sender, len(content)), unsigned)
    for (channel, flags, kind, sender, _), content in unlike.items():
        for hearer in range(len(HEARERS)):
            yield INPUT.pack(1, channel, hearer, flags, kind, sender) + content
    # A journal is JSON, which blind changes seldom leave whole.
    logged = {entry.event.kind: entry.event.detail for entry in Reader(flight.nodes[STATION].logbook.path).news()}
    opening = INPUT.pack(1, Channel.GROUND, HEARERS.index(STATION), 0, Kind.JOURNAL, UAV)
    for kind, detail in logged.items():
        for spoilt in detail, {}, dict.fromkeys(detail), {name: [[]] for name in detail}:
            journal = Journal(UAV, NODES, random.Random(f"{kind} {spoilt}").randbytes)
            journal.add(Entry(START, Event(kind, UAV, spoilt)))
            yield opening + frames.unwrap(journal.due(START)[0]).body


def instrument() -> None:
    """Function by function, since Numba cannot compile a kernel that has been instrumented."""
    packages = tuple(f"meshflock.{name}" for name in ("agents", "deploy", "dissemination", "radio.frames"))
    for module in [module for name, module in sys.modules.items() if name.startswith(packages)]:
        for value in vars(module).values():
            for member in vars(value).values() if inspect.isclass(value) else [value]:
                function = getattr(member, "__func__", member)
                if inspect.isfunction(function) and function.__code__.co_filename == module.__file__:
                    atheris.instrument_func(function)


def main(folder: Path, options: list[str]) -> None:
    logging.disable()
    frames.zlib = SimpleNamespace(crc32=lambda _: 0)  # A fuzzer cannot mend the CRC of an enclosed frame.
    (corpus := folder / "corpus").mkdir(parents=True)
    written = write_bundles(resolve(Settings.model_validate(MISSION), folder), folder, drill=True, autopilot=False)
    opened = [Bundle.open(each) for each in written]
    # With one scenario between them, the programs derive its plans once.
    bundles = [dataclasses.replace(each, keys=KEYS[each.node], scenario=opened[0].scenario) for each in opened]
    for number, seed in enumerate(seeds(bundles)):
        (corpus / f"seed-{number}").write_bytes(seed)
    instrument()
    fixed = "-max_len=1442", "-reload=0", "-timeout=120", f"-artifact_prefix={folder}/"
    atheris.Setup([sys.argv[0], str(corpus), *fixed, *options], Target(bundles))
    atheris.Fuzz()


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
