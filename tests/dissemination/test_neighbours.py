import numpy as np
import pytest

from meshflock.dissemination.neighbours import Neighbours


@pytest.mark.parametrize("stride", [1, 64])
def test_each_pair_keeps_a_line_of_its_own_however_many_are_met(stride):
    draws, neighbours, known = np.random.default_rng(stride), Neighbours(5), {}
    for _ in range(30):
        uavs, rows = draws.integers(4, size=40), stride * draws.integers(150, size=40)
        expected = [known.setdefault(pair, len(known)) for pair in zip(uavs.tolist(), rows.tolist(), strict=True)]
        assert neighbours.lines(uavs, rows).tolist() == expected
    uavs, rows, lines = neighbours.of(np.array([1, 3, 4]))
    assert uavs.tolist() == sorted(uavs)
    listed = dict(zip(zip(uavs, rows, strict=True), lines, strict=True))
    assert listed == {pair: line for pair, line in known.items() if pair[0] in (1, 3)}
