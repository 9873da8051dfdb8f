import numpy as np
import pytest

from meshflock.scenario.geodesy import Frame


def test_distances_are_those_of_wgs84():
    # At the equator a degree is 111,319.5 m to the east and 110,574.3 m to the north.
    positions = Frame(0.0, 0.0, 0.0).positions(np.array([(0, 0.01, 0), (0.01, 0, 0)]))
    assert positions[:, :2] == pytest.approx(np.diag([1113.195, 1105.743]), abs=0.002)


@pytest.mark.parametrize("place", [(47.4, 8.5, 490.0), (-70.0, 179.9999, 5.0)])
def test_a_frame_can_be_fixed_by_one_vehicle(place):
    position = np.array([-3000.0, 2000.0, 0.0])
    assert Frame.putting(np.array(place), position).positions(np.array(place)) == pytest.approx(position, abs=0.01)
