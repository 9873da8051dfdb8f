"""`disseminate`, with its phases replayed against a channel and a code written apart from it."""

import numpy as np
import pytest

from dissemination.physics import formation, receptions
from meshflock.core.errors import InputError
from meshflock.dissemination.api import disseminate
from meshflock.training.dissemination.cases import paper_case

PRIME = 2**31 - 1
LINE = [[100.0 * k, 0, 50] for k in range(6)]


def rank(rows):
    rows, found = [list(row) for row in rows], 0
    while rows := [row for row in rows if any(row)]:
        pivot = rows.pop()
        column = next(k for k, value in enumerate(pivot) if value)
        rows = [
            [(a * pivot[column] - b * row[column]) % PRIME for a, b in zip(row, pivot, strict=True)] for row in rows
        ]
        found += 1
    return found


def phases_needed(case, result):
    """None if the phases do not deliver. The code is over a large field, so it is never unlucky."""
    count, draws = len(case.holders), np.random.default_rng(0)
    held = [np.eye(count, dtype=object)[case.holders == uav] for uav in range(len(case.positions))]
    for done, names in enumerate(result.phases, 1):
        frames = {int(name): held[int(name)] for name in names}
        if result.payload == "coded":
            frames = {uav: draws.integers(PRIME, size=(1, len(rows))) @ rows % PRIME for uav, rows in frames.items()}
        for listener, sender in receptions(case.positions, list(frames), case.range_m).items():
            for row in frames[sender]:
                if len(held[listener]) < count and rank([*held[listener], row]) > len(held[listener]):
                    held[listener] = np.vstack((held[listener], row))
        if all(len(rows) == count for rows in held):
            return done
    return None


def run(case, **options):
    return disseminate(formation(case.positions), case.holders.tolist(), case.range_m, **options)


@pytest.mark.parametrize("payload", ["bundle", "coded"])
@pytest.mark.parametrize("method", ["schedule", "gnn", "gnn-paper", "turns", "flooding", "round-robin", "mst"])
def test_the_phases_deliver_everything_when_replayed(method, payload):
    case = paper_case("test", 1, 14, 4)
    result = run(case, payload=payload, method=method)
    assert result.ok
    assert (result.method, result.slots) == (method, (len(result.phases) + 1) // 2)
    needed = phases_needed(case, result)
    assert needed == len(result.phases) if payload == "bundle" else needed <= len(result.phases)
    result.phases[needed - 1].clear()
    del result.phases[needed:]
    assert phases_needed(case, result) is None


@pytest.mark.parametrize(("start", "lead"), [("known", 4), ("cold", 1.6)])
def test_the_default_is_well_ahead_of_round_robin(start, lead):
    cases = [paper_case("test", number, 30, 5) for number in range(8)]
    ours = sum(run(case, payload="bundle", start=start).slots for case in cases)
    assert lead * ours < sum(run(case, payload="bundle", method="round-robin").slots for case in cases)


@pytest.mark.parametrize("payload", ["bundle", "coded"])
def test_a_schedule_does_not_depend_on_who_holds_what(payload):
    case = paper_case("test", 2, 16, 16)
    spread, crowded = (run(case._replace(holders=each), payload=payload) for each in (np.arange(16), np.full(16, 3)))
    assert crowded.ok
    assert all(set(few) <= set(everyone) for few, everyone in zip(crowded.phases, spread.phases, strict=False))


@pytest.mark.parametrize("method", ["gnn", "gnn-paper", "flooding"])
def test_on_a_cold_start_a_uav_acts_alike_until_what_it_hears_differs(method):
    case = paper_case("test", 3, 40, 5)
    moved = case.positions.copy()
    moved[20:] = moved[20:][::-1]
    other = case._replace(positions=moved, holders=np.where(case.holders < 20, case.holders, 59 - case.holders))
    first, second = (run(each, start="cold", method=method, payload="bundle").phases for each in (case, other))
    unaware, compared = set(range(20)), 0
    for names in zip(first, second, strict=False):
        one, two = ({int(name) for name in each} for each in names)
        assert one & unaware == two & unaware
        compared += len(one & unaware)
        unaware -= {*receptions(case.positions, one, 250.0), *receptions(moved, two, 250.0)}
    assert compared


@pytest.mark.parametrize("start", ["known", "cold"])
@pytest.mark.parametrize("payload", ["bundle", "coded"])
def test_links_exactly_at_the_range_and_tiny_swarms_work(start, payload):
    assert disseminate(formation(LINE), [0, 5, 5], 100, start=start, payload=payload).ok
    assert disseminate(formation(LINE[:2]), [1] * 70, 100, start=start, payload=payload).ok
    assert disseminate(formation(LINE[:1]), [0], 100, start=start, payload=payload).slots == 0


@pytest.mark.parametrize("start", ["known", "cold"])
def test_a_split_formation_is_named_as_the_cause(start):
    result = disseminate(formation(LINE[:2] + LINE[3:]), [0, 0], 150, start=start)
    assert "3 of 5 UAVs" in result.reason
    assert "2 clusters" in result.reason


def test_a_swarm_too_large_to_search_gets_a_schedule_that_delivers():
    grid = [[80.0 * x, 80.0 * y, 50] for x in range(15) for y in range(15)]
    result = disseminate(formation(grid), [0, 224], 120)
    assert result.ok
    assert max(map(len, result.phases)) > 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"range_m": float("nan")}, "positive number"),
        ({"holders": []}, "from 1 to 256"),
        ({"holders": [9]}, "no id '9'"),
        ({"payload": "codd"}, "'coded'"),
        ({"method": "gnm"}, "'gnn'"),
        *(({"method": each, "start": "cold"}, "needs the snapshot") for each in ("schedule", "mst", "round-robin")),
    ],
)
def test_bad_input_is_refused_with_its_cause(options, message):
    with pytest.raises(InputError, match=message):
        disseminate(formation(LINE), **{"holders": [0], "range_m": 150} | options)


@pytest.mark.parametrize("holder", range(6))
def test_a_lone_packet_leaves_its_holder_in_the_first_phase(holder):
    line = formation(LINE)
    assert disseminate(line, [line.ids[holder]], 120).phases[0] == [line.ids[holder]]
