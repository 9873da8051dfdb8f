import numpy as np
import pytest

from meshflock.core.guidance import ACCELERATION_M_S2, Guidance, along_route, smoothing_s

ROW, STEP = np.array([0]), 0.01


def flown(commands, seconds):
    guidance, references = Guidance(np.array([[1.0, 2, 3]]), np.array([5.0])), []
    for step in range(round(seconds / STEP)):
        if step in commands:
            guidance.command(step * STEP, ROW, np.array([commands[step]]))
        references.append(guidance.at(step * STEP))
    return np.array(references)[:, :, 0].swapaxes(0, 1)


def test_a_leg_is_straight_within_the_limits_and_ends_on_time():
    positions, velocities, accelerations = flown({0: (31, 42, 3)}, 10 + smoothing_s(5) + 0.02)
    assert np.cross(positions - (1, 2, 3), (3, 4, 0)) == pytest.approx(0, abs=1e-9)
    assert np.linalg.norm(velocities, axis=1).max() == pytest.approx(5)
    assert np.linalg.norm(accelerations, axis=1).max() == pytest.approx(ACCELERATION_M_S2)
    assert positions[-1] == pytest.approx((31, 42, 3))


def test_the_reference_is_smooth_through_changes_of_mind():
    targets = np.random.default_rng(0).uniform(-20, 20, (30, 3))
    positions, velocities, _ = flown({50 * k: target for k, target in enumerate(targets)}, 35)
    assert np.diff(positions, axis=0) / STEP == pytest.approx((velocities[1:] + velocities[:-1]) / 2, abs=0.02)
    assert positions[-1] == pytest.approx(targets[-1])


def test_a_route_is_followed_without_lag():
    times, offsets = np.array([2.0, 12, 22]), np.array([[0.0, 0, 0], [20, 0, 0], [20, 20, 0]])
    assert along_route(times, offsets, 7).positions[0] == pytest.approx((10, 0, 0))
    assert along_route(times, offsets, 30).positions[0] == pytest.approx((20, 20, 0))
    assert along_route(times[:1], offsets[:1], 5).positions[0] == pytest.approx((0, 0, 0))
