"""Missions drawn from a seed, with strikes, faults and a mixed fleet together. A failing seed replays exactly."""

import random

import pytest

from sim.flying import files, fly, require_healed, scenario

FAULTS = "silence", "no_ground_link", "restart", "station_restart"


def drawn(seed, folder):
    draw = random.Random(seed)
    count = draw.choice([3, 6, 12, 20])
    ids = draw.sample(range(count), count)
    first, second, struck_s = count // 3, count // 2, draw.uniform(4, 10)
    damage = [
        {"at_s": struck_s, "lost": ids[:first]},
        {"at_s": struck_s + draw.uniform(0, 12), "lost": ids[first:second]},
    ]
    faults = [
        {
            "kind": kind,
            "at_s": draw.uniform(0, 25),
            "for_s": draw.choice([0.1, 1, 3, 20]),
            "uavs": [] if kind == "station_restart" else draw.sample(ids, 2),
        }
        for kind in draw.choices(FAULTS, k=3)
    ]
    swarm = {
        "separation_m": draw.choice([5, 25]),
        "position_error_m": draw.choice([0, 3]),
        "start": draw.choice(["known", "cold"]),
        "route": draw.choice([None, None, {"waypoints": [[200, 100, 50], [250, 250, 45]]}]),
        "uavs": {name: {"speed_m_s": draw.uniform(4, 12), "range_m": draw.uniform(100, 160)} for name in ids[::2]},
    }
    spread = files(folder, ids[-1], size=draw.choice([0, 50_000]), at_s=draw.uniform(0, 12))
    radio = {"loss": draw.choice([0, 0.05, 0.3])}
    return scenario({"count": count}, swarm, seed=seed, radio=radio, damage=damage, faults=faults, disseminate=spread)


@pytest.mark.parametrize("seed", range(12))
def test_every_mission_is_safe_and_meets_its_goals(seed, tmp_path):
    require_healed(fly(drawn(seed, tmp_path)))
