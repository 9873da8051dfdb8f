"""A UAV's table as a graph for the network. Features are counts and relative positions, so they suit any swarm."""

from typing import NamedTuple

import numpy as np

from meshflock.core.arrays import Bools, Floats, Ints, Singles
from meshflock.core.bits import bit_count
from meshflock.core.compiled import compiled
from meshflock.dissemination.local import STALE, TABLE_ROWS, LocalTables, Records, squared_gap

Scale = tuple[float, float, float, float]
"""A feature is `a + b * x / (c * |x| + d)` of its raw value x."""
_AS_IS: Scale = 0, 1, 0, 1


def _rising(half: float, top: float = 2) -> Scale:
    return 0, top, 1, half


def _fading(half: float, top: float = 1) -> Scale:
    return top, -top, 1, half


# In the order in which `_observe` writes them. Lengths are in ranges, and times in phases.
_OWN = {
    "holds any": _AS_IS,
    "holds all": _AS_IS,
    "share held": _AS_IS,
    "packets lacked": _rising(2),
    "packets in all": _rising(6),
    "coded": _AS_IS,
    "swarm's size": _AS_IS,
    "time": _rising(32),
    "share of the swarm in the table": _rising(0.5),
    "focus": _AS_IS,
    "other rows": (0, 1, 0, 8),
    "rows in range": (0, 1, 0, 8),
    **{f"since {what}, {half}": _fading(half, 2) for what in ("sending", "a gain", "hearing") for half in (2, 16)},
    "frames sent since a gain": _rising(2),
    "frames heard since sending": _rising(4),
    "packets gained since sending": _rising(2),
    "sources gained since sending": _rising(1),
    "distance to the last sender": _AS_IS,
    "lead over the last sender": _rising(1),
    "sources that no other row has": _rising(1),
    "sources that only other rows have": _rising(1),
    "sources that no other row is likely to have": _rising(1),
    "duty": _rising(1),
    "offer": _rising(3),
    "lead over the best other offer": _rising(1),
    "better offers in range": _rising(1),
    "opening": _AS_IS,
    "rounds of turns": _rising(1, 1),
    "own turn": _AS_IS,
}
_ROW = {
    "distance": _AS_IS,
    "in range": _AS_IS,
    "link margin": _AS_IS,
    "east": _AS_IS,
    "north": _AS_IS,
    "receding": _rising(20, 1),
    **{f"age, {half}": _fading(half) for half in (2, 16)},
    "our lead": _rising(2),
    "packets lacked": _rising(2),
    "sources that it lacks": _rising(1),
    "sources that we lack": _rising(1),
    "sources that it likely lacks": _rising(1),
    "our frames since": _rising(2),
    "frames near it since": _rising(2),
    "lead in focus": _AS_IS,
    "distance to the last sender": _AS_IS,
    "sources that it needs from us": _rising(1),
    "sources that the last sender lacks": _rising(1),
    "lead in offer": _rising(2),
}
_EDGE = {"length": _AS_IS, "direct": _AS_IS, "since the last link": _fading(16)}

OWN_NAMES, ROW_NAMES = tuple(_OWN), (*_ROW, *_EDGE)
OWN_FEATURES, ROW_FEATURES, EDGE_FEATURES = len(_OWN), len(_ROW), len(_EDGE)
SHARE_HELD, OPENING, OWN_TURN = map(list(_OWN).index, ("share held", "opening", "own turn"))
IN_RANGE = list(_ROW).index("in range")
# Repeated for many lines, which makes a loop long enough to vectorise.
_OWN_SCALES, _OTHER_SCALES = (np.array([*each.values()] * 32, np.float32).T.copy() for each in (_OWN, _ROW | _EDGE))

_FOCUS_SPACING = 2.2  # in ranges
_REACH = 1.0001  # in ranges: a table's positions are rounded
_LONGEST_OPENING = 28  # in a swarm no larger, one round of turns by id is the best way to meet the neighbours
_LINGER = 24  # in phases


class Graphs(NamedTuple):
    """One tree for each UAV that decides. The nodes are all their own rows, and then all their other rows."""

    own: Singles
    others: Singles
    """A row's features, then those of its edge."""
    parents: Ints
    """For each other row, the node that its edge leads to."""
    counts: Ints
    """How many other rows each graph has."""
    ids: Ints
    """The UAV of each other row."""


class Padded(NamedTuple):
    """The same tables at one size: a line for each UAV, with a place for each other row. Spare places hold 0."""

    own: Singles
    rows: Singles
    present: Bools
    parents: Ints
    """The place that each row's edge leads to, counted from 1; 0 for the UAV's own row."""

    @classmethod
    def of(cls, graphs: Graphs) -> "Padded":
        counts, first = graphs.counts, len(graphs.own)
        present = np.arange(TABLE_ROWS - 1) < counts[:, None]
        rows, parents = (
            np.zeros((*present.shape, graphs.others.shape[1]), np.float32),
            np.zeros(present.shape, np.int64),
        )
        rows[present] = graphs.others
        parents[present] = np.maximum(graphs.parents - first - (counts.cumsum() - counts).repeat(counts) + 1, 0)
        return cls(graphs.own, rows, present, parents)


@compiled
def _focus(row: Records, scale: float, east: float, north: float) -> float:
    """How near the row is to a lattice that all UAVs shift alike in each phase: a way to take turns by place."""
    x, y = row["x"] * scale + east, row["y"] * scale + north
    x, y = x - np.rint(x), y - np.rint(y)
    return float(1 - 6 * (x * x + y * y))


@compiled
def _ranges(one: Records, other: Records, unit: float) -> np.float32:
    return min(np.sqrt(np.float32(squared_gap(one, other))) * np.float32(unit), np.float32(2))


@compiled
def _offers(rows: Records, notes: Records, uav: int, mine: Records, coded: bool, offers: Floats) -> None:
    """What a frame from each row's UAV would bring to the others, as far as the table shows."""
    reach = _REACH * mine["range_cm"] ** 2
    for one in range(mine["rows"]):
        offers[one] = 0.0
        for other in range(one):
            gives, gets = notes[uav, one]["likely"], notes[uav, other]["likely"] if other else rows[uav, 0]["sketch"]
            lead = rows[uav, one]["held"] - rows[uav, other]["held"] if coded else 0
            if ((gives != gets) | (lead != 0)) and squared_gap(rows[uav, one], rows[uav, other]) <= reach:
                offers[one] += np.sqrt(np.float32(max(bit_count(gives & ~gets), lead)))
                offers[other] += np.sqrt(np.float32(max(bit_count(gets & ~gives), -lead)))


@compiled
def _scale(features: Singles, scales: Singles) -> None:
    flat, width = features.reshape(-1), scales.shape[1]
    a, b, c, d = scales[0], scales[1], scales[2], scales[3]
    for start in range(0, len(flat), width):
        part = flat[start : start + width]
        for k in range(len(part)):
            part[k] = a[k] + b[k] * part[k] / (c[k] * abs(part[k]) + d[k])


@compiled
def _observe(
    rows: Records, notes: Records, own: Records, uavs: int, coded: bool, phase: int, deciding: Ints, graphs: Graphs
) -> int:
    """Writes the raw values, and returns the number of other rows. A source is a bit of a sketch."""
    (owns, others, parents, counts, ids), first = graphs, len(deciding)
    east, north = phase * 0.7548776662466927 % 1, phase * 0.5698402909980532 % 1  # an evenly spread sequence
    size, turn, end = min(np.log(uavs) / 3 - 1, 1.0), phase % uavs, 0
    place_of, nodes, offers = np.zeros(uavs, np.int64), np.empty(TABLE_ROWS, np.int64), np.empty(TABLE_ROWS)
    for graph, uav in enumerate(deciding):
        mine, me, start, nodes[0] = own[uav], rows[uav, 0], end, graph
        unit, held, sketch, wanted, count = 1 / mine["range_cm"], me["held"], me["sketch"], mine["wanted"], mine["rows"]
        focus, last = _focus(me, unit / _FOCUS_SPACING, east, north), rows[uav, mine["last_heard"]]
        for place in range(1, count):
            fresh = phase - rows[uav, place]["seen"] <= STALE
            place_of[rows[uav, place]["uav"]], nodes[place] = place, first + end if fresh else graph
            end += fresh
        _offers(rows, notes, uav, mine, coded, offers)
        near, ahead, rival, duty, spread, presumed = 0, 0, 0.0, 0.0, np.uint64(0), np.uint64(0)
        for place in range(1, count):
            row, note, k = rows[uav, place], notes[uav, place], nodes[place] - first
            if k < 0:
                continue
            parent, distance, theirs = place_of[row["parent"]], _ranges(me, row, unit), row["sketch"]
            x, y, in_range = (
                (float(row["x"]) - me["x"]) * unit,
                (float(row["y"]) - me["y"]) * unit,
                bool(distance <= _REACH),
            )
            ours = sketch & ~note["likely"] if in_range else np.uint64(0)
            for other in range(1, count if ours else 0):
                if rows[uav, other]["sketch"] & ours and _ranges(rows[uav, other], row, unit) < distance:
                    ours &= ~rows[uav, other]["sketch"]
            margin, needed = np.sqrt(max(np.float32(1) - distance, np.float32(0))), bit_count(ours)
            parents[k], ids[k] = nodes[parent], row["uav"]
            others[k, 0], others[k, 1], others[k, 2] = distance, in_range, margin
            others[k, 3], others[k, 4] = min(max(x, -2.0), 2.0), min(max(y, -2.0), 2.0)
            others[k, 5] = x * (float(row["vx"]) - me["vx"]) + y * (float(row["vy"]) - me["vy"])
            others[k, 6] = others[k, 7] = phase - row["seen"]
            others[k, 8], others[k, 9] = held - row["held"], max(wanted - row["held"], 0)
            others[k, 10], others[k, 11] = bit_count(sketch & ~theirs), bit_count(theirs & ~sketch)
            others[k, 12], others[k, 13], others[k, 14] = (
                bit_count(sketch & ~note["likely"]),
                note["tries"],
                note["covered"],
            )
            others[k, 15] = _focus(row, unit / _FOCUS_SPACING, east, north) - focus
            others[k, 16], others[k, 17] = _ranges(last, row, unit), needed
            others[k, 18], others[k, 19] = bit_count(theirs & ~last["sketch"]), offers[place] - offers[0]
            others[k, 20] = _ranges(rows[uav, parent], row, unit) if parent else distance
            others[k, 21], others[k, 22] = parent == 0, phase - note["linked"]
            near, ahead = near + in_range, ahead + (in_range & (offers[place] > offers[0]))
            rival, spread, presumed = max(rival, offers[place]), spread | theirs, presumed | note["likely"]
            if needed:
                duty += float(margin) * 2 * needed / (needed + 1)
        for place in range(1, count):
            place_of[rows[uav, place]["uav"]] = 0
        k, counts[graph] = graph, end - start
        owns[k, 0], owns[k, 1], owns[k, 2], owns[k, 3] = held > 0, held >= wanted, held / max(wanted, 1), wanted - held
        owns[k, 4], owns[k, 5], owns[k, 6], owns[k, 7] = wanted, coded, size, phase
        owns[k, 8], owns[k, 9], owns[k, 10], owns[k, 11] = (count - 1) / uavs, focus, end - start, near
        owns[k, 12] = owns[k, 13] = phase - mine["sent_at"]
        owns[k, 14] = owns[k, 15] = phase - mine["gained_at"]
        owns[k, 16] = owns[k, 17] = phase - mine["heard_at"]
        owns[k, 18], owns[k, 19] = mine["sent_since_gain"], mine["heard_since_sent"]
        owns[k, 20], owns[k, 21] = held - mine["told_held"], bit_count(sketch & ~mine["told_sketch"])
        owns[k, 22], owns[k, 23] = _ranges(me, last, unit), held - last["held"]
        owns[k, 24], owns[k, 25] = bit_count(sketch & ~spread), bit_count(spread & ~sketch)
        owns[k, 26], owns[k, 27] = bit_count(sketch & ~presumed), duty
        owns[k, 28], owns[k, 29], owns[k, 30] = offers[0], offers[0] - rival, ahead
        owns[k, 31], owns[k, 32], owns[k, 33] = phase < uavs <= _LONGEST_OPENING, phase / uavs, turn == me["uav"]
    return end


@compiled
def _content(rows: Records, own: Records, phase: int, uavs: Ints) -> Bools:
    content = np.empty(len(uavs), np.bool_)
    for index, uav in enumerate(uavs):
        mine = own[uav]
        content[index] = mine["sent_since_gain"] > 1 or phase - mine["gained_at"] > _LINGER
        for row in rows[uav, : mine["rows"]]:
            content[index] &= row["held"] >= mine["wanted"]
    return content


def content(tables: LocalTables, phase: int, uavs: Ints) -> Bools:
    """Which UAVs have everything, know of nobody who has not, and have had time to say so. They need no decision."""
    return _content(tables.rows, tables.own, phase, uavs)


def observe(tables: LocalTables, phase: int, uavs: Ints) -> Graphs:
    """Each graph is made from its own UAV's table alone."""
    most = int(tables.own["rows"][uavs].sum()) - len(uavs)
    graphs = Graphs(
        np.empty((len(uavs), OWN_FEATURES), np.float32),
        np.empty((most, ROW_FEATURES + EDGE_FEATURES), np.float32),
        np.empty(most, np.int64),
        np.empty(len(uavs), np.int64),
        np.empty(most, np.int64),
    )
    end = _observe(tables.rows, tables.notes, tables.own, tables.uavs, tables.coded, phase, uavs, graphs)
    _scale(graphs.own, _OWN_SCALES)
    _scale(graphs.others[:end], _OTHER_SCALES)
    return graphs._replace(others=graphs.others[:end], parents=graphs.parents[:end], ids=graphs.ids[:end])
