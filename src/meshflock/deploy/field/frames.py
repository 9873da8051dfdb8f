"""The bodies of INSTRUCTION and TELEMETRY frames. Both hold state, so a lost or repeated one is harmless."""

import math
import struct
import zlib
from enum import IntEnum
from typing import NamedTuple

from meshflock.deploy.field.route import RouteClock
from meshflock.radio.frames import OVERHEAD, MalformedFrameError
from meshflock.safety.failsafes import Problem
from meshflock.safety.geometry import Vector

_BULLETIN = struct.Struct("<dIIB4dHB")
_SIGHTING = struct.Struct("<H3f")
_INSTRUCTION = struct.Struct("<HIBI")
_TARGET = struct.Struct("<3f")
_TELEMETRY = struct.Struct("<IIIIIB6fHBe")
_HELD, _ENDING, _HAS_EPOCH = 1, 2, 4
_UNKNOWN_BATTERY = 255
_MOST_COMPLAINT_BYTES = 200
_LONGEST_SKEW_S = 60_000.0
_SHARE_OF_CHANNEL = 0.15
_ALL_PROBLEMS = sum(Problem)


class Verb(IntEnum):
    HOLD = 0
    FLY = 1
    """As the agent says."""
    LAND = 2
    GO = 3
    START = 4
    """Arm, and go."""


class Activity(IntEnum):
    ON_GROUND = 0
    HOLDING = 1
    IN_TRANSIT = 2
    FLYING = 3
    LANDING = 4
    FAILSAFE_LANDING = 5
    FLOWN_BY_PILOT = 6
    FLOWN_BY_AUTOPILOT = 7

    def __str__(self) -> str:
        return self.name.lower().replace("_", " ")


class Instruction(NamedTuple):
    row: int
    number: int
    verb: Verb
    boot: int
    """Only the run of the program that drew this number obeys."""
    target: Vector = (0.0, 0.0, 0.0)
    """Of GO and START, from the scenario's origin."""

    def encode(self) -> bytes:
        return _INSTRUCTION.pack(*self[:4]) + (_TARGET.pack(*self.target) if self.verb >= Verb.GO else b"")


class Bulletin(NamedTuple):
    """An INSTRUCTION frame: what holds for all, then some of the instructions that await an answer."""

    sent_at: float
    number: int
    """The greatest that the station has used."""
    hold: int
    """The number of the last hold. A vehicle holds unless its own instruction has a greater one."""
    held: bool
    """Whether that hold is the operator's, which stops descents too."""
    ending: bool
    """Whether the swarm has been told to return or land."""
    epoch: float | None
    route: RouteClock
    destroyed: int
    """A bit a node."""
    called: int
    """Likewise: those that are to answer."""
    sightings: tuple[tuple[int, Vector], ...] = ()
    """Rows and places of vehicles near one that lands by itself."""
    instructions: tuple[Instruction, ...] = ()

    def encode(self) -> bytes:
        size = (max(self.destroyed, self.called).bit_length() + 7) // 8
        flags = _HELD * self.held | _ENDING * self.ending | _HAS_EPOCH * (self.epoch is not None)
        parts = [
            _BULLETIN.pack(*self[:3], flags, self.epoch or 0.0, *self.route, size, len(self.sightings)),
            *(bits.to_bytes(size, "little") for bits in (self.destroyed, self.called)),
            *(_SIGHTING.pack(row, *place) for row, place in self.sightings),
            *(instruction.encode() for instruction in self.instructions),
        ]
        return b"".join(parts)

    @classmethod
    def decode(cls, body: bytes) -> "Bulletin":
        try:
            sent_at, number, hold, flags, epoch, origin, since, until, size, count = _BULLETIN.unpack_from(body)
            destroyed, called = struct.unpack_from(f"{size}s{size}s", body, _BULLETIN.size)
            at, sightings, instructions = _BULLETIN.size + 2 * size, [], []
            for _ in range(count):
                row, x, y, z = _SIGHTING.unpack_from(body, at)
                sightings.append((row, _finite(x, y, z)))
                at += _SIGHTING.size
            while at < len(body):
                row, own_number, verb, boot = _INSTRUCTION.unpack_from(body, at)
                at += _INSTRUCTION.size
                instructions.append(Instruction(row, own_number, Verb(verb), boot))
                if verb >= Verb.GO:
                    instructions[-1] = instructions[-1]._replace(target=_finite(*_TARGET.unpack_from(body, at)))
                    at += _TARGET.size
        except (struct.error, ValueError):
            raise MalformedFrameError("not the body of an INSTRUCTION frame") from None
        if not (math.isfinite(sent_at + epoch + origin + since) and since <= until):
            raise MalformedFrameError("the times make no sense")
        bits = int.from_bytes(destroyed, "little"), int.from_bytes(called, "little")
        head = sent_at, number, hold, bool(flags & _HELD), bool(flags & _ENDING)
        times = epoch if flags & _HAS_EPOCH else None, RouteClock(origin, since, until)
        return cls(*head, *times, *bits, tuple(sightings), tuple(instructions))


class Telemetry(NamedTuple):
    boot: int
    """Drawn anew each time that the program starts."""
    serial: int
    digest: int
    heard: int
    """The number of the last bulletin."""
    obeyed: int
    """The number of the hold or the instruction that is in force."""
    activity: Activity
    at_rest: bool
    place: Vector
    target: Vector
    """Where it will come to rest. Both are from the scenario's origin."""
    problems: Problem
    battery_percent: float | None
    skew_s: float | None
    complaint: str = ""

    def encode(self) -> bytes:
        battery = _UNKNOWN_BATTERY if self.battery_percent is None else min(max(int(self.battery_percent), 0), 100)
        skew_s = math.nan if self.skew_s is None else min(max(self.skew_s, -_LONGEST_SKEW_S), _LONGEST_SKEW_S)
        doing = self.activity << 1 | self.at_rest
        head = _TELEMETRY.pack(*self[:5], doing, *self.place, *self.target, self.problems, battery, skew_s)
        return head + self.complaint.encode()[:_MOST_COMPLAINT_BYTES]

    @classmethod
    def decode(cls, body: bytes) -> "Telemetry":
        if not 0 <= len(body) - _TELEMETRY.size <= _MOST_COMPLAINT_BYTES:
            raise MalformedFrameError("not the body of a TELEMETRY frame")
        boot, serial, digest, heard, obeyed, doing, *places, problems, battery, skew_s = _TELEMETRY.unpack_from(body)
        if doing >> 1 >= len(Activity) or problems & ~_ALL_PROBLEMS:
            raise MalformedFrameError("an activity or a problem that is not known")
        complaint = "".join(filter(str.isprintable, body[_TELEMETRY.size :].decode(errors="ignore")))
        return cls(
            *(boot, serial, digest, heard, obeyed),
            *(Activity(doing >> 1), bool(doing & 1)),
            *(_finite(*places[:3]), _finite(*places[3:])),
            Problem(problems),
            None if battery == _UNKNOWN_BATTERY else battery,
            skew_s if math.isfinite(skew_s) else None,
            complaint,
        )


class Pace(NamedTuple):
    """How often a machine sends telemetry, so that all together take a small share of the ground channel."""

    calm_s: float
    brisk_s: float
    """When it has news, or is called."""

    @classmethod
    def of(cls, machines: int, bit_s: float) -> "Pace":
        round_s = machines * 8 * (_TELEMETRY.size + OVERHEAD) / bit_s
        return cls(max(round_s / _SHARE_OF_CHANNEL, 0.5), max(round_s / (3 * _SHARE_OF_CHANNEL), 0.1))


def short(digest: bytes) -> int:
    return zlib.crc32(digest)


def _finite(x: float, y: float, z: float) -> Vector:
    if not math.isfinite(x + y + z):
        raise MalformedFrameError("a place is not finite")
    return x, y, z
