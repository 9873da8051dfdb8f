"""A UAV's table as a graph for the network. Features are counts and relative positions, so they suit any swarm."""

from typing import NamedTuple

import numpy as np

from meshflock.core.arrays import Bools, Floats, Ints, Singles
from meshflock.core.bits import bit_count
from meshflock.core.compiled import compiled
from meshflock.dissemination.local import STALE, TABLE_ROWS, LocalTables, Records, squared_gap

OWN_FEATURES, ROW_FEATURES, EDGE_FEATURES = 34, 20, 3
IN_RANGE = 1
"""The feature of a row that says whether it is within range."""
SHARE_HELD, OPENING, OWN_TURN = 2, 31, 33
"""Among the own features. The opening is the first round of turns by id in a small swarm."""
_FOCUS_SPACING = 2.2  # in ranges
_LONGEST_OPENING = 28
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


@compiled
def _soft(value: float, half: float) -> np.float32:
    """Between -1 and 1, and a half at `half`."""
    return np.float32(value) / (abs(np.float32(value)) + np.float32(half))


@compiled
def _focus(row: Records, scale: float, east: float, north: float) -> float:
    """How near the row is to a lattice that all UAVs shift alike in each phase: a way to take turns by place."""
    x, y = row["x"] * scale + east, row["y"] * scale + north
    x, y = x - np.rint(x), y - np.rint(y)
    return float(1 - 6 * (x * x + y * y))


@compiled
def _offers(table: Records, notes: Records, mine: Records, coded: bool, offers: Floats) -> None:
    """What a frame from each row's UAV would bring to the others, as far as the table shows."""
    offers[:], reach = 0.0, 1.0001 * mine["range_cm"] ** 2
    notes[0]["likely"] = table[0]["sketch"]
    for one in range(mine["rows"]):
        for other in range(one):
            gives, gets = notes[one]["likely"], notes[other]["likely"]
            lead = table[one]["held"] - table[other]["held"] if coded else 0
            if (gives != gets or lead) and squared_gap(table[one], table[other]) <= reach:
                offers[one] += np.sqrt(np.float32(max(bit_count(gives & ~gets), lead)))
                offers[other] += np.sqrt(np.float32(max(bit_count(gets & ~gives), -lead)))


@compiled
def _observe(
    rows: Records, notes: Records, own: Records, uavs: int, coded: bool, phase: int, deciding: Ints, graphs: Graphs
) -> int:
    east, north = phase * 0.7548776662466927 % 1, phase * 0.5698402909980532 % 1  # an evenly spread sequence
    size, node_of, end = np.log(uavs) / 3 - 1, np.full(uavs, -1, np.int64), 0
    nodes, offers = np.empty(TABLE_ROWS, np.int64), np.empty(TABLE_ROWS)
    for graph, uav in enumerate(deciding):
        mine, me, start = own[uav], rows[uav, 0], end
        unit, held, sketch, wanted = 1 / mine["range_cm"], me["held"], me["sketch"], mine["wanted"]
        focus, last = _focus(me, unit / _FOCUS_SPACING, east, north), rows[uav, mine["last_heard"]]
        for place in range(1, mine["rows"]):
            node_of[rows[uav, place]["uav"]] = place
        _offers(rows[uav], notes[uav], mine, coded, offers)
        ahead, rival = 0, 0.0
        near, duty, spread, presumed, nodes[:] = 0, 0.0, np.uint64(0), np.uint64(0), graph
        for place in range(1, mine["rows"]):
            if phase - rows[uav, place]["seen"] <= STALE:
                nodes[place] = len(deciding) + end
                end += 1
        for place in range(1, mine["rows"]):
            if nodes[place] == graph:
                continue
            row, note, index = rows[uav, place], notes[uav, place], nodes[place] - len(deciding)
            parent = max(node_of[row["parent"]], 0)
            graphs.parents[index], graphs.ids[index], out = nodes[parent], row["uav"], graphs.others[index]
            x, y = (float(row["x"]) - me["x"]) * unit, (float(row["y"]) - me["y"]) * unit
            distance, age = _ranges(me, row, unit), phase - row["seen"]
            near += int(distance <= 1.0001)
            out[0], out[1], out[2] = distance, distance <= 1.0001, np.sqrt(max(np.float32(1) - distance, np.float32(0)))
            out[3], out[4] = min(max(x, -2.0), 2.0), min(max(y, -2.0), 2.0)
            out[5] = _soft(x * (float(row["vx"]) - me["vx"]) + y * (float(row["vy"]) - me["vy"]), 20)
            out[6], out[7] = 1 - _soft(age, 2), 1 - _soft(age, 16)
            out[8], out[9] = 2 * _soft(held - row["held"], 2), 2 * _soft(max(wanted - row["held"], 0), 2)
            out[10] = 2 * _soft(bit_count(sketch & ~row["sketch"]), 1)
            out[11] = 2 * _soft(bit_count(row["sketch"] & ~sketch), 1)
            out[12] = 2 * _soft(bit_count(sketch & ~note["likely"]), 1)
            out[13], out[14] = 2 * _soft(note["tries"], 2), 2 * _soft(note["covered"], 2)
            out[15], out[16] = _focus(row, unit / _FOCUS_SPACING, east, north) - focus, _ranges(last, row, unit)
            ours = sketch & ~note["likely"] if distance <= 1.0001 else np.uint64(0)
            for other in range(1, mine["rows"] if ours else 0):
                if rows[uav, other]["sketch"] & ours and _ranges(rows[uav, other], row, unit) < distance:
                    ours &= ~rows[uav, other]["sketch"]
            out[17], out[18] = 2 * _soft(bit_count(ours), 1), 2 * _soft(bit_count(row["sketch"] & ~last["sketch"]), 1)
            spread |= row["sketch"]
            presumed |= note["likely"]
            duty += out[17] * out[2]
            out[19] = 2 * _soft(offers[place] - offers[0], 2)
            if distance <= 1.0001:
                ahead += offers[place] > offers[0]
            rival = max(rival, offers[place])
            out[20], out[21] = _ranges(rows[uav, parent], row, unit), parent == 0
            out[22] = 1 - _soft(phase - note["linked"], 16)
        for place in range(1, mine["rows"]):
            node_of[rows[uav, place]["uav"]] = -1
        graphs.counts[graph], out = end - start, graphs.own[graph]
        out[0], out[1], out[2], out[3] = held > 0, held >= wanted, held / max(wanted, 1), 2 * _soft(wanted - held, 2)
        out[4], out[5], out[6], out[7] = 2 * _soft(wanted, 6), coded, min(size, 1.0), 2 * _soft(phase, 32)
        out[8], out[9], out[10], out[11] = (
            2 * _soft(max(mine["rows"] - 1, 0) / uavs, 0.5),
            focus,
            (end - start) / 8,
            near / 8,
        )
        for column, then in (12, mine["sent_at"]), (14, mine["gained_at"]), (16, mine["heard_at"]):
            out[column], out[column + 1] = 2 - 2 * _soft(phase - then, 2), 2 - 2 * _soft(phase - then, 16)
        out[18], out[19] = 2 * _soft(mine["sent_since_gain"], 2), 2 * _soft(mine["heard_since_sent"], 4)
        out[20], out[21] = (
            2 * _soft(held - mine["told_held"], 2),
            2 * _soft(bit_count(sketch & ~mine["told_sketch"]), 1),
        )
        out[22], out[23] = _ranges(me, last, unit), 2 * _soft(held - last["held"], 1)
        out[24], out[25] = 2 * _soft(bit_count(sketch & ~spread), 1), 2 * _soft(bit_count(spread & ~sketch), 1)
        out[26], out[27] = 2 * _soft(bit_count(sketch & ~presumed), 1), 2 * _soft(duty, 1)
        out[28], out[29], out[30] = 2 * _soft(offers[0], 3), 2 * _soft(offers[0] - rival, 1), 2 * _soft(ahead, 1)
        out[31], out[32], out[33] = phase < uavs <= _LONGEST_OPENING, _soft(phase, uavs), phase % uavs == me["uav"]
    return end


@compiled
def _ranges(one: Records, other: Records, unit: float) -> np.float32:
    return min(np.sqrt(np.float32(squared_gap(one, other))) * np.float32(unit), np.float32(2))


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
    return graphs._replace(others=graphs.others[:end], parents=graphs.parents[:end], ids=graphs.ids[:end])
