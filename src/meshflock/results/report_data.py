"""A recording, thinned and packed for the report's scripts."""

import base64
import zlib
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from meshflock.core.arrays import Floats
from meshflock.results.palette import CLUSTERS, COLOURS, by_size
from meshflock.results.recording import Recording, Sample
from meshflock.results.thinning import drawn_samples, evenly, thinned

MAX_PLOT_POINTS = 3_000


def report_data(recording: Recording) -> dict[str, Any]:
    scenario = recording.scenario
    settings, devices = scenario.settings, scenario.devices
    # The page works in single precision, so far-off coordinates are given from a point within the formation.
    origin = scenario.formation.positions[0] * (1, 1, 0)
    scores = evenly(recording.scores, MAX_PLOT_POINTS)
    return {
        "name": scenario.name,
        "ids": scenario.vehicle_ids,
        "uavs": len(scenario.formation),
        "hasFiles": bool(scenario.files) or bool(recording.samples[-1].progress.any()),
        "range": settings.radio.range_m,
        "ranges": scenario.fleet.ranges_m.tolist(),
        "loss": settings.radio.loss,
        "separation": scenario.separation_m,
        "origin": origin.tolist(),
        "fence": _from_origin(scenario.drawn_zones.fence or (), origin[:2]),
        "noFly": [_from_origin(zone, origin[:2]) for zone in scenario.drawn_zones.no_fly],
        "walls": _from_origin(settings.relay.walls if settings.relay else (), np.tile(origin[:2], 2)),
        "deviceIds": devices.ids if devices else (),
        "devices": _from_origin(devices.positions if devices else (), origin),
        "colours": {**COLOURS, "clusters": CLUSTERS},
        "milestones": [milestone._asdict() for milestone in recording.milestones],
        "series": _series(thinned(recording.samples, MAX_PLOT_POINTS)),
        "scores": {
            "t": [score.t for score in scores],
            "mean": [_share(score.accuracy) for score in scores],
            "worst": [_share(score.worst_device_accuracy) for score in scores],
        },
        **_frames(drawn_samples(recording), origin),
    }


def _frames(samples: Iterable[Sample], origin: Floats) -> dict[str, Any]:
    times, arrays = [], dict[str, bytearray]()
    for sample in samples:
        times.append(sample.t)
        for name, values, dtype in (
            ("positions", sample.positions - origin, "<f4"),
            ("setpoints", sample.setpoints - origin, "<f4"),
            ("alive", sample.alive, "u1"),
            ("believedLost", sample.believed_lost, "u1"),
            ("cluster", by_size(sample.cluster), "<i2"),
            ("percent", sample.progress * 100, "u1"),  # rounded down, so that 100 means all of it
        ):
            arrays.setdefault(name, bytearray()).extend(values.astype(dtype).tobytes())
    return {"times": times} | {name: base64.b64encode(zlib.compress(each, 1)).decode() for name, each in arrays.items()}


def _series(samples: Iterable[Sample]) -> dict[str, Any]:
    points = list(map(_point, samples))
    return {name: [point[name] for point in points] for name in points[0]}


def _point(sample: Sample) -> dict[str, float | None]:
    held = sample.progress[sample.cluster >= 0]
    return {
        "t": sample.t,
        "clusters": int(sample.cluster.max()) + 1,
        "destroyed": int(np.count_nonzero(~sample.alive)),
        "believedLost": int(np.count_nonzero(sample.believed_lost)),
        "meanProgress": _share(held.mean()) if len(held) else None,
        "leastProgress": _share(held.min()) if len(held) else None,
    }


def _share(value: float) -> float | None:
    return round(float(value), 4) if np.isfinite(value) else None


def _from_origin(points: ArrayLike, origin: Floats) -> Any:
    return (np.array(points, float).reshape(-1, len(origin)) - origin).tolist()
