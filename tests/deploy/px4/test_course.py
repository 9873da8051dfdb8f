import numpy as np
import pytest

from meshflock.core.guidance import Reference
from meshflock.deploy.px4.course import Course
from meshflock.deploy.px4.parameters import Limits

STILL = Reference(*np.zeros((3, 3)))
START, TARGET = np.array([0.0, 0, 40]), np.array([10.0, 0, 10])


@pytest.fixture
def course():
    course = Course(0.0, START, 5.0, Limits(12.0, 3.0, 1.5, 1.0))
    course.fly_to(TARGET)
    return course


def follow(course, times_s, position):
    references = []
    for t in times_s:
        references.append(course.follow(t, position, STILL))
        position = references[-1].positions
    return Reference(*map(np.array, zip(*references, strict=True)))


def test_a_steep_descent_is_slowed_along_its_own_line(course):
    positions, velocities, _ = follow(course, np.arange(0, 30, 0.05), START)
    assert course.arrived
    assert np.abs(np.cross(positions - START, TARGET - START)).max() < 1e-6
    assert velocities[:, 2].min() == pytest.approx(-1.35)
    assert np.diff(positions[:, 2]).min() > -1.5 * 0.05


def test_the_reference_waits_for_a_vehicle_that_is_stuck(course):
    for t in np.arange(0, 30, 0.05):
        reference = course.follow(t, START, STILL)
    assert 1 < np.linalg.norm(reference.positions - START) < 1.51


def test_a_late_vehicle_still_turns_where_it_was_told_to(course):
    position = follow(course, np.arange(0, 10, 0.05), START).positions[-1]
    course.fly_to(TARGET + np.array([0, 20, 0]))
    positions = follow(course, np.arange(10, 40, 0.05), position).positions
    assert course.arrived
    assert np.linalg.norm(positions - TARGET, axis=1).min() < 1e-6


@pytest.mark.parametrize("after_s", [1, 10, 22])
def test_a_halt_ends_on_the_leg(course, after_s):
    follow(course, np.arange(0, after_s, 0.05), START)
    course.halt(STILL)
    shares = (course.target - START)[::2] / (TARGET - START)[::2]
    assert 0 < shares[0] <= 1
    assert shares[0] == pytest.approx(shares[1])
