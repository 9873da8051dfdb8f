"""Generated files for the timings. Their seeds' purpose is `benchmark`, which nothing is tuned or trained on."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from meshflock.core.arrays import Floats
from meshflock.scenario.damage import Arena, Case, split_case

RANGE_M = 120


def struck_swarm(uavs: int, seed: int) -> Case:
    return split_case(Arena.usual(uavs), "scattered", 2 * uavs // 5, seed, "benchmark")


def table_file(path: Path, positions: Floats) -> Path:
    path.write_text("id,x,y,z\n" + "".join(f"{row},{x},{y},{z}\n" for row, (x, y, z) in enumerate(positions.tolist())))
    return path


def scenario_file(path: Path, positions: Floats, holders: Sequence[int], file_bytes: int, **keys: Any) -> Path:
    """Each holder has a file of random bytes."""
    files = []
    for holder in holders:
        file = path.with_name(f"{path.stem}-{holder}.bin")
        file.write_bytes(np.random.default_rng(holder).bytes(file_bytes))
        files.append({"path": file.name, "holder": holder})
    swarm = {"formation": table_file(path.with_suffix(".csv"), positions).name}
    path.write_text(json.dumps({"swarm": swarm, "disseminate": {"files": files}, **keys}))
    return path
