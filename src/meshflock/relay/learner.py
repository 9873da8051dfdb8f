"""A batch of models that take local steps (eq. 14) and average with others (eq. 15)."""

from collections.abc import Sequence

import numpy as np

from meshflock.core.arrays import Bools, Floats, Ints, Singles
from meshflock.core.compiled import compiled
from meshflock.relay.mixing import mix_models
from meshflock.relay.rule import Rule
from meshflock.relay.task import Task
from meshflock.relay.threads import one_thread

LARGEST_VALUE = 1e12
"""Anything larger counts as infinite, which keeps sums and squares of what is left finite."""
_ALL_HEARD = np.zeros((0, 0, 0), np.bool_)
_CACHE_CHUNK = 2048
_LETTING_GO = 0.8


@compiled
def is_sound(values: Singles) -> bool:
    unsound = 0
    for k in range(len(values)):
        unsound |= not abs(values[k]) < np.float32(LARGEST_VALUE)
    return not unsound


@compiled
def _descend(
    model: Singles, gradient: Singles, velocity: Singles, drift: Singles, step: float, momentum: float, kept: float
) -> None:
    """Over the length of `velocity`. With no momentum and no drift kept, those two are not touched."""
    rate, inertia, fade = np.float32(step), np.float32(momentum), np.float32(kept)
    if not (momentum or kept):
        for k in range(len(velocity)):
            model[k] -= rate * gradient[k]
        return
    for k in range(len(velocity)):
        speed, shift = inertia * velocity[k] - rate * gradient[k], fade * drift[k]
        # What only decays would end in subnormal numbers, which are slow.
        speed = speed if abs(speed) > np.float32(1e-30) else np.float32(0)
        shift = shift if abs(shift) > np.float32(1e-30) else np.float32(0)
        velocity[k], drift[k] = speed, shift
        model[k] += speed + shift


class Learner:
    """Each model keeps a drift correction: a share of every move that averaging makes it take is repeated in each
    later round. That cancels the pull of a device's own data, and nothing more has to be sent.
    """

    def __init__(self, task: Task, devices: Sequence[str | None], rule: Rule) -> None:
        """None stands for a model that a relay carries, which has no data."""
        self._task, self._devices, self._rule = task, devices, rule
        self.models = np.tile(task.first, (len(devices), 1))
        self.drifts = np.zeros(self.models.shape, np.float32)
        self._velocities = np.zeros((len(devices), task.trained), np.float32)
        self._no_gradient = np.zeros(task.trained, np.float32)
        self.served_in = np.zeros(len(devices), np.int64)
        """The last round in which each is known to have had a relay, itself or through its neighbours."""
        self.failures = np.zeros(len(devices), np.int64)
        """How many of each device's updates were left out because they were not finite."""

    def step(self, round_number: int, straggling: Bools | None = None, stale: Singles | None = None) -> None:
        """Stragglers skip the step. Gradients are taken at the `stale` models, if those are given."""
        task, rule, at = self._task, self._rule, self.models if stale is None else stale
        step, usual = task.step_size * rule.pace(round_number), rule.drift_kept(round_number) if rule.gain else 0.0
        if not step:
            return
        with one_thread():
            for row, device in enumerate(self._devices):
                model, gradient = self.models[row], self._no_gradient
                kept = usual * (_LETTING_GO if round_number - self.served_in[row] > rule.patience else 1)
                if device is not None:
                    if straggling is not None and straggling[row]:
                        self.drifts[row] *= kept
                        continue
                    if is_sound(found := task.gradient(device, at[row], round_number)):
                        gradient, model[task.trained :] = found, found[task.trained :]
                    else:
                        self.failures[row] += 1
                _descend(model, gradient, self._velocities[row], self.drifts[row], step, rule.momentum, kept)

    def note_service(self, round_number: int, served: Bools, neighbours: Bools, theirs: Ints) -> None:
        """`theirs` is the `served_in` of each column of `neighbours`."""
        rows, columns = neighbours.nonzero()
        np.maximum.at(self.served_in, rows, theirs[columns])
        self.served_in[served] = round_number

    def mix_among_themselves(self, weights: Floats) -> None:
        self.mix(self.models, weights, _ALL_HEARD, _CACHE_CHUNK)

    def mix(self, others: Singles, weights: Floats, heard: Bools, chunk_size: int) -> None:
        mix_models(self.models, self.drifts, self._rule.gain, others, weights, heard, chunk_size)
