"""One batch and separate agents must agree: then no agent peeks, and what is simulated is what would be deployed."""

import pytest

from sim.flying import files, fly, require_healed, scenario, tracks

FAULTS = [
    {"at_s": 0, "kind": "no_ground_link", "uavs": [3]},
    {"at_s": 3, "kind": "silence", "uavs": [7], "for_s": 9},
    {"at_s": 5, "kind": "station_restart"},
]


@pytest.mark.parametrize("start", ["known", "cold"])
def test_one_batch_and_separate_agents_send_the_same_bytes(tmp_path, start):
    sections = {"seed": 4, "radio": {"loss": 0.2}, "faults": FAULTS, "disseminate": files(tmp_path, 0, 9, size=60_000)}
    damage = [{"at_s": 4, "lost": [1, 5, 6, 10]}]
    mission = scenario({"grid": [4, 3], "spacing_m": 100}, {"start": start, "speed_m_s": 15}, damage=damage, **sections)
    results, frames = [], []
    for batches in 1, 12:
        frames.append([])
        results.append(fly(mission, batches, lambda *sent: frames[-1].append(sent) is None))
    require_healed(results[0])
    assert results[0].summary.heal.flights
    assert sorted(frames[0]) == sorted(frames[1])
    assert (tracks(results[0]) == tracks(results[1])).all()
    assert results[0].summary == results[1].summary
