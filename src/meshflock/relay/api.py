"""One run of relay-aided learning: what `meshflock relay` does."""

import contextlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

import numpy as np

from meshflock.core import plugins
from meshflock.core.arrays import Floats
from meshflock.core.errors import InputError, require_among
from meshflock.core.folders import claimed
from meshflock.core.progress import Progress, silent
from meshflock.relay.mixing import consensus_error
from meshflock.relay.rule import usual_learner
from meshflock.relay.site import groups, named
from meshflock.relay.task import Task
from meshflock.relay.tasks import find_task
from meshflock.relay.trial import Method, Scheme, Trial
from meshflock.relay.weights import WEIGHTS, Weights, write_weights
from meshflock.scenario import relay_defaults as defaults
from meshflock.scenario.formation import Formation, id_as_json
from meshflock.scenario.limits import MAX_COORDINATE_M, MAX_DEVICES
from meshflock.scenario.relay_defaults import Split

MOST_STALENESS = 20


@dataclass(frozen=True, eq=False)
class Learning:
    tracks: Floats
    """Positions, by relay and round."""
    accuracy: float
    """The score of the mean of the devices' models; for the built-in model, the share of test images that it reads."""
    worst_device_accuracy: float
    consensus_error: float
    planner: str
    learner: str
    carried: bool
    """Whether the relay carried a model between groups that it cannot span."""
    groups: list[list[str]]
    """Devices that exchanged models, directly or through others. One group means that all learned together."""
    unreachable: list[list[str]]
    """Groups that cannot hear a relay at its height, wherever it flies."""
    left_out: dict[str, int]
    """By device, how many of its updates were dropped because they were not finite."""
    weights: Weights

    @property
    def track(self) -> Floats:
        """The first relay's position in each round."""
        return self.tracks[0] if len(self.tracks) else np.zeros((0, 3))

    def as_json(self) -> dict[str, Any]:
        facts = {"track": self.track.tolist(), **vars(self), "tracks": self.tracks.tolist()}
        for key in "groups", "unreachable":
            facts[key] = [[id_as_json(name) for name in group] for group in getattr(self, key)]
        del facts["weights"]
        return {key: None if isinstance(v, float) and not math.isfinite(v) else v for key, v in facts.items()}


def _require_between(what: str, value: float, least: float, most: float) -> None:
    if not least <= value <= most:
        raise InputError(f"{what} must be from {least:,.10g} to {most:,.10g}, not {value}.")


def require_layout(devices: Formation, walls: Sequence[Sequence[float]]) -> None:
    _require_between(f"the number of devices in {devices.source}", len(devices), 1, MAX_DEVICES)
    _require_between("the number of walls", len(walls), 0, defaults.MOST_WALLS)
    for wall in walls:
        if len(wall) != 4 or not (np.abs(wall) <= MAX_COORDINATE_M).all():
            raise InputError(f"a wall is four finite numbers, x1,y1,x2,y2, not {','.join(map(str, wall))}.")


def relay(
    devices: Formation,
    *,
    walls: Sequence[Sequence[float]] = (),
    rounds: int = defaults.ROUNDS,
    speed_m_per_round: float = defaults.SPEED,
    altitude_m: float = defaults.ALTITUDE_M,
    relays: int = 1,
    planner: str = defaults.PLANNER,
    learner: Scheme | None = None,
    task: Task | Path | None = None,
    data: Path | None = None,
    split: Split = "iid",
    stragglers: float = 0.0,
    staleness: int = 0,
    seed: int = 0,
    out: Path | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Learning:
    """Fly relays from above the devices' barycentre while they learn one model together.

    A wall is (x1, y1, x2, y2) and cuts the ground links that cross it. The devices learn `task`, or else the built-in
    model on the IDX images in `data` or on digits. With `out`, each device's weights are saved there.
    Raises InputError for bad input, before the first round.
    """
    _require_between("the rounds", rounds, 1, defaults.MOST_ROUNDS)
    _require_between("the speed in metres a round", speed_m_per_round, 0.001, MAX_COORDINATE_M)
    _require_between("the altitude in metres", altitude_m, 0.1, MAX_COORDINATE_M)
    _require_between("the number of relays", relays, 0, defaults.MOST_RELAYS)
    _require_between("the chance of straggling", stragglers, 0, 1)
    _require_between("the staleness in rounds", staleness, 0, MOST_STALENESS)
    require_layout(devices, walls)
    plugins.require("relay_planners", planner)
    method = Method(planner, learner or (usual_learner(planner) if relays else "dsgd"), relays)
    require_among("learner", method.scheme, get_args(Scheme))
    require_among("split", split, get_args(Split))
    ids = devices.ids
    found = find_task(devices, task, data, split, seed)

    with claimed(out, [WEIGHTS], overwrite) if out else contextlib.nullcontext():
        trial = Trial(devices.positions, walls, method, rounds, seed, speed_m_per_round, altitude_m)
        for done, last in enumerate(trial.learn(found, ids, stragglers, staleness), 1):  # noqa: B007
            progress("rounds", done, rounds)
        weights = dict(zip(ids, map(found.weights, last.models), strict=True))
        if out:
            write_weights(out, weights)
    return Learning(
        trial.track.swapaxes(0, 1),
        *found.accuracy(last.models),
        consensus_error=consensus_error(last.models),
        planner=planner,
        learner=method.scheme,
        carried=trial.rule.mass > 0,
        groups=named(groups(last.joined), ids),
        unreachable=named(trial.site.unreachable if trial.track.size else (), ids),
        left_out={name: int(count) for name, count in zip(ids, last.learner.failures, strict=False) if count},
        weights=weights,
    )
