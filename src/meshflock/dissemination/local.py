"""The paper's local tables, for a batch of UAVs: what each knows of itself and of those near it, from frames alone.

A table holds its UAV's own row first, then the nearest others. A frame carries its sender's row, then the freshest.
"""

import numpy as np
from numpy.typing import NDArray

from meshflock.core.arrays import Floats, Ints, Words
from meshflock.core.compiled import compiled
from meshflock.core.draws import mix, stream

Records = NDArray[np.void]
TABLE_ROWS, TOLD_ROWS = 17, 9
HORIZON = 1.3
"""In ranges. A row from further away is not kept."""
STALE = 1000
"""In phases. An older row is the first to make way, and no policy reads it."""
SILENT, ANYONE = -2, -1
"""What a UAV may do in a phase, besides addressing the UAV of some row of the formation."""
NOBODY = 0xFFFF
LONG_AGO = -(2**30)

ROW = np.dtype(
    [
        ("uav", "<u2"),
        ("parent", "<u2"),  # P: the next UAV on the way by which the row came
        ("seen", "<i4"),  # T
        *((axis, "<i4") for axis in ("x", "y", "z")),  # M, in centimetres
        *((axis, "i1") for axis in ("vx", "vy", "vz")),  # and in metres a second
        ("held", "<i4"),  # K: how many packets,
        ("sketch", "<u8"),  # and a bit for each that the UAV holds any part of, modulo 64
    ]
)
_NOTE = np.dtype(
    [
        ("likely", "u8"),  # the row's sketch, with those of the frames sent near that UAV since
        ("linked", "i4"),  # L: when a frame last came straight from it
        ("tries", "f4"),  # our frames since the row was seen
        ("covered", "f4"),  # and others' frames near it
    ],
    align=True,
)
_OWN = np.dtype(
    [
        ("key", "i8"),
        ("range_cm", "f8"),
        ("told_sketch", "u8"),
        *((name, "i4") for name in ("rows", "wanted", "told_held", "sent_since_gain", "heard_since_sent")),
        *((name, "i4") for name in ("sent_at", "gained_at", "heard_at", "asked_at", "asked_by")),
        ("last_heard", "i4"),  # the place in the table of the last sender
    ],
    align=True,
)
_NEAR = 0.8  # in ranges: a frame from this close is probably decoded


@compiled
def squared_gap(one: Records, other: Records) -> float:
    """Between two rows, in square centimetres."""
    x, y, z = float(one["x"]) - other["x"], float(one["y"]) - other["y"], float(one["z"]) - other["z"]
    return float(x * x + y * y + z * z)


@compiled
def _refresh(
    rows: Records, own: Records, phase: int, positions: Floats, velocities: Floats, held: Ints, sketches: Words
) -> None:
    for uav in range(len(own)):
        me = rows[uav, 0]
        if held[uav] > me["held"]:
            own[uav]["gained_at"], own[uav]["sent_since_gain"] = phase, 0
        me["seen"], me["held"], me["sketch"] = phase, held[uav], sketches[uav]
        x, y, z = positions[uav, 0], positions[uav, 1], positions[uav, 2]
        me["x"], me["y"], me["z"] = np.rint(100 * x), np.rint(100 * y), np.rint(100 * z)
        x, y, z = velocities[uav, 0], velocities[uav, 1], velocities[uav, 2]
        me["vx"], me["vy"], me["vz"] = _speed(x), _speed(y), _speed(z)


@compiled
def _speed(metres_a_second: float) -> float:
    return float(min(max(np.rint(metres_a_second), -127.0), 127.0))


@compiled
def _note_sending(rows: Records, notes: Records, own: Records, phase: int, senders: Ints) -> None:
    for uav in senders:
        mine, me, table = own[uav], rows[uav, 0], rows[uav]
        mine["sent_at"], mine["told_held"], mine["told_sketch"] = phase, me["held"], me["sketch"]
        mine["sent_since_gain"], mine["heard_since_sent"] = mine["sent_since_gain"] + 1, 0
        for place in range(1, mine["rows"]):
            notes[uav, place]["tries"] += 1
            if squared_gap(me, table[place]) <= (_NEAR * mine["range_cm"]) ** 2:
                notes[uav, place]["likely"] |= me["sketch"]


@compiled
def _freshest(rows: Records, own: Records, senders: Ints, frames: Records) -> None:
    for index, uav in enumerate(senders):
        table, frame, taken = rows[uav], frames[index], 0
        for entry in range(len(frame)):
            best = -1
            for place in range(own[uav]["rows"]):
                if not taken >> place & 1 and (best < 0 or table[place]["seen"] > table[best]["seen"]):
                    best = place
            if best < 0:
                frame[entry]["uav"] = NOBODY
            else:
                frame[entry] = table[best]
                taken |= 1 << best


@compiled
def _place_for(table: Records, mine: Records, row: Records, direct: bool, phase: int) -> int:
    """Where the row belongs, or 0 if the table has a newer one or no room. The sender's own always gets in."""
    found = -1
    for place in range(mine["rows"]):
        found = place if table[place]["uav"] == row["uav"] else found
    if found >= 0:
        return found if direct or row["seen"] > table[found]["seen"] else 0
    gap, place = -1.0 if direct else squared_gap(table[0], row), 0
    if gap > (HORIZON * mine["range_cm"]) ** 2:
        return 0
    if mine["rows"] < len(table):
        mine["rows"] += 1
        return int(mine["rows"] - 1)
    for other in range(1, len(table)):
        its = np.inf if phase - table[other]["seen"] > STALE else squared_gap(table[0], table[other])
        if its > gap and (direct or other != mine["last_heard"]):
            gap, place = its, other
    return place


@compiled
def _hear(
    rows: Records, notes: Records, own: Records, phase: int, frames: Records, told: Ints, hearers: Ints, with_data: bool
) -> None:
    for index, uav in zip(told, hearers):  # noqa: B905
        frame, mine, table = frames[index], own[uav], rows[uav]
        sender = frame[0]
        for entry in range(len(frame)):
            row, known = frame[entry], mine["rows"]
            place = _place_for(table, mine, row, entry == 0, phase) if row["uav"] != NOBODY else 0
            if not place:
                continue
            note = notes[uav, place]
            if place == known or table[place]["uav"] != row["uav"]:
                note["linked"] = LONG_AGO
            table[place] = row
            note["likely"], note["tries"], note["covered"] = row["sketch"], 0, 0
            if entry == 0:
                table[place]["parent"], note["linked"], mine["last_heard"] = table[0]["uav"], phase, place
        if not with_data:
            continue
        mine["heard_at"], mine["heard_since_sent"] = phase, mine["heard_since_sent"] + 1
        for place in range(1, mine["rows"]):
            if place != mine["last_heard"] and squared_gap(sender, table[place]) <= (_NEAR * mine["range_cm"]) ** 2:
                notes[uav, place]["likely"] |= sender["sketch"]
                notes[uav, place]["covered"] += 1


def uav_keys(seed: int, purpose: str, rows: range) -> Ints:
    """A stream of random draws for each of these UAVs."""
    key = stream(seed, purpose)
    return np.array([mix(key, row) for row in rows], np.int64)


class LocalTables:
    """UAVs are counted from the first one hosted. A batch of episodes is numbered as one swarm after another."""

    def __init__(self, hosted: range, uavs: int, keys: Ints, ranges_m: Floats, coded: bool) -> None:
        """Each hosted UAV has the key of its own random draws, and knows its own radio's range."""
        self.first, self.uavs, self.coded = hosted.start, uavs, coded
        self.rows = np.zeros((len(hosted), TABLE_ROWS), ROW)
        self.notes = np.zeros(self.rows.shape, _NOTE)
        self.own = np.zeros(len(hosted), _OWN)
        self.rows["uav"][:, 0] = self.rows["parent"][:, 0] = np.array(hosted) % uavs
        self.own["key"], self.own["range_cm"], self.own["rows"] = keys, 100 * ranges_m, 1
        for name in "sent_at", "gained_at", "heard_at", "asked_at":
            self.own[name] = LONG_AGO
        self.ids, self.held = self.rows["uav"][:, 0].astype(np.int64), self.rows["held"][:, 0]
        self.keys, self.wanted = keys, self.own["wanted"]
        """`wanted` is for the owner to set: how many packets each UAV knows there to be."""

    def refresh(self, phase: int, positions: Floats, velocities: Floats, held: Ints, sketches: Words) -> None:
        """Each UAV observes itself."""
        _refresh(self.rows, self.own, phase, positions, velocities, held, sketches)

    def tell(self, phase: int, senders: Ints, rows: int, with_data: bool = True) -> Records:
        """These UAVs send. Returns so many rows for each one's frame; spare ones are of NOBODY."""
        frames = np.zeros((len(senders), rows), ROW)
        _freshest(self.rows, self.own, senders, frames)
        if with_data:
            _note_sending(self.rows, self.notes, self.own, phase, senders)
        return frames

    def hear(self, phase: int, frames: Records, told: Ints, hearers: Ints, with_data: bool = True) -> None:
        """UAV `hearers[k]` decoded `frames[told[k]]`, which was sent in this phase."""
        _hear(self.rows, self.notes, self.own, phase, frames, told, hearers, with_data)

    def ask(self, phase: int, hearers: Ints, senders: Ints) -> None:
        """These UAVs decoded a frame that was addressed to them, from the UAVs of these rows."""
        self.own["asked_at"][hearers], self.own["asked_by"][hearers] = phase, senders

    def answers(self, phase: int, uavs: Ints) -> Ints:
        """The response phase: each UAV that was addressed in the phase before addresses that sender."""
        return np.where(self.own["asked_at"][uavs] == phase - 1, self.own["asked_by"][uavs], SILENT).astype(np.int64)
