"""The quadrotor's controller, rotors and drag, for all vehicles at once. Everything is in the world's axes."""

from typing import NamedTuple

import numpy as np

from meshflock.core.arrays import Bools, Floats
from meshflock.core.guidance import Reference
from meshflock.core.motion import lengths
from meshflock_ros.gazebo.airframe import GRAVITY_M_S2, Airframe

# At full scale.
_POSITION_GAIN_PER_S = 1.8
_VELOCITY_GAIN_PER_S = 4.5
_ATTITUDE_RAD_S = 20.0
_ROTOR_LAG_S = 0.04

_ATTITUDE_DAMPING = 0.75
_DRAG_PER_M = 0.008
_MOST_THRUST_M_S2 = 3 * GRAVITY_M_S2
_LEAST_LIFT_M_S2 = 0.2 * GRAVITY_M_S2
_MOST_ACCELERATION_M_S2 = 12.0
_MOST_TILT_TANGENT = 2.0
_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])


class Motion(NamedTuple):
    positions: Floats
    velocities: Floats
    attitudes: Floats
    """Quaternions, as w, x, y, z."""
    rates: Floats

    def followed_by(self, positions: Floats, attitudes: Floats, after_s: float) -> "Motion":
        """Differences are exactly the velocities that the physics integrated, and cost no calls into Gazebo."""
        new, old = attitudes, self.attitudes
        turn = old[:, :1] * new[:, 1:] - new[:, :1] * old[:, 1:] + _cross(old[:, 1:], new[:, 1:])
        # A quaternion and its negative are one attitude.
        turn *= np.sign((new * old).sum(axis=1, keepdims=True))
        return Motion(positions, (positions - self.positions) / after_s, attitudes, 2 * turn / after_s)


def _cross(a: Floats, b: Floats) -> Floats:
    """Several times quicker than NumPy's on short arrays."""
    return np.asarray(a[:, _NEXT] * b[:, _LAST] - a[:, _LAST] * b[:, _NEXT])


def _at_most(vectors: Floats, length: Floats | float) -> Floats:
    return np.asarray(vectors * (length / np.maximum(lengths(vectors), length))[:, None])


class Controller:
    """Position sets velocity, velocity sets the thrust wanted, and the body must tilt before it can push that way."""

    def __init__(self, airframe: Airframe, speed_limits_m_s: Floats) -> None:
        self._time_scale, self._step_s, self._speed_limits = airframe.time_scale, airframe.step_s, speed_limits_m_s
        self._thrusts = np.full(len(speed_limits_m_s), GRAVITY_M_S2)

    def accelerations(self, motion: Motion, reference: Reference, powered: Bools) -> tuple[Floats, Floats]:
        """Linear and angular, from rotors and air over the next step. The physics adds gravity and contacts."""
        drag = -_DRAG_PER_M * lengths(motion.velocities)[:, None] * motion.velocities
        wanted = self._wanted_acceleration(motion, reference) - drag
        wanted[:, 2] = np.maximum(wanted[:, 2] + GRAVITY_M_S2, _LEAST_LIFT_M_S2)
        most_sideways = _MOST_TILT_TANGENT * wanted[:, 2]
        wanted[:, :2] *= (most_sideways / np.maximum(np.hypot(wanted[:, 0], wanted[:, 1]), most_sideways))[:, None]

        w, x, y, z = motion.attitudes.T
        up = np.column_stack((2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)))
        thrusts = np.clip((wanted * up).sum(axis=1), 0.0, _MOST_THRUST_M_S2) * powered
        self._thrusts += (thrusts - self._thrusts) * self._step_s / (_ROTOR_LAG_S * self._time_scale)

        turn = _cross(up, wanted / lengths(wanted)[:, None]) - (2 * w * z)[:, None] * up  # The nose stays east.
        frequency = _ATTITUDE_RAD_S / self._time_scale
        angular = frequency * (frequency * turn - 2 * _ATTITUDE_DAMPING * motion.rates)
        return self._thrusts[:, None] * up + drag, angular * powered[:, None]

    def _wanted_acceleration(self, motion: Motion, reference: Reference) -> Floats:
        closing = (reference.positions - motion.positions) * (_POSITION_GAIN_PER_S / self._time_scale)
        # The measured velocity is half a step old.
        velocities = reference.velocities - reference.accelerations * (self._step_s / 2) + closing
        shortfall = _at_most(velocities, self._speed_limits) - motion.velocities
        wanted = reference.accelerations + shortfall * (_VELOCITY_GAIN_PER_S / self._time_scale)
        return _at_most(wanted, _MOST_ACCELERATION_M_S2)
