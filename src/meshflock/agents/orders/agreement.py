"""Makes every CPU get the station's learned plan, to the centimetre, from a forward pass of its own.

A network's last digits differ between CPUs, so rounding alone would not agree. With the weights the station sends each
displacement's remainder modulo 16 cm, which says nothing of where a UAV is or goes. A UAV takes the value with that
remainder that is nearest to its own result: the station's, unless the two differ by 7 cm or more.
"""

import numpy as np

from meshflock.core.arrays import Floats
from meshflock.healing.problem import Problem

_MODULUS = 16


def hints(problem: Problem, targets: Floats) -> bytes:
    remainders = np.zeros(2 * _size(problem), np.uint8)
    steps = _steps(problem, targets)
    remainders[: len(steps)] = np.rint(steps) % _MODULUS
    return bytes(remainders[::2] * _MODULUS + remainders[1::2])


def split(problem: Problem, attachment: bytes) -> tuple[bytes, bytes]:
    """The hints, and the weights that follow them."""
    return attachment[: _size(problem)], attachment[_size(problem) :]


def agreed(problem: Problem, targets: Floats, hints: bytes) -> Floats:
    steps = _steps(problem, targets)
    remainders = np.column_stack(np.divmod(np.frombuffer(hints, np.uint8), _MODULUS)).ravel()[: len(steps)]
    steps = remainders + _MODULUS * np.rint((steps - remainders) / _MODULUS)
    result = problem.positions.copy()
    result[problem.free] += steps.reshape(-1, 3) * problem.resolution_m
    return result


def _size(problem: Problem) -> int:
    return (3 * int(np.count_nonzero(problem.free)) + 1) // 2


def _steps(problem: Problem, targets: Floats) -> Floats:
    legs = np.nan_to_num((targets - problem.positions)[problem.free], posinf=0.0, neginf=0.0)
    return np.asarray(legs.ravel() / problem.resolution_m)
