"""A recording, thinned and packed for the report's scripts."""

import base64
import zlib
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
    frames, scores = drawn_samples(recording), evenly(recording.scores, MAX_PLOT_POINTS)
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
        "times": [frame.t for frame in frames],
        "positions": _packed([frame.positions - origin for frame in frames], "<f4"),
        "setpoints": _packed([frame.setpoints - origin for frame in frames], "<f4"),
        "alive": _packed([frame.alive for frame in frames], "u1"),
        "believedLost": _packed([frame.believed_lost for frame in frames], "u1"),
        "cluster": _packed([by_size(frame.cluster) for frame in frames], "<i2"),
        # Rounded down, so that 100 means all of it.
        "percent": _packed([frame.progress * 100 for frame in frames], "u1"),
    }


def _series(samples: list[Sample]) -> dict[str, Any]:
    held = [sample.progress[sample.cluster >= 0] for sample in samples]
    return {
        "t": [sample.t for sample in samples],
        "clusters": [int(sample.cluster.max()) + 1 for sample in samples],
        "destroyed": [int(np.count_nonzero(~sample.alive)) for sample in samples],
        "believedLost": [int(np.count_nonzero(sample.believed_lost)) for sample in samples],
        "meanProgress": [_share(shares.mean()) if len(shares) else None for shares in held],
        "leastProgress": [_share(shares.min()) if len(shares) else None for shares in held],
    }


def _share(value: float) -> float | None:
    return round(float(value), 4) if np.isfinite(value) else None


def _from_origin(points: ArrayLike, origin: Floats) -> Any:
    return (np.array(points, float).reshape(-1, len(origin)) - origin).tolist()


def _packed(rows: ArrayLike, dtype: str) -> str:
    return base64.b64encode(zlib.compress(np.asarray(rows).astype(dtype).tobytes(), 1)).decode()
