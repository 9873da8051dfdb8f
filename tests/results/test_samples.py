import copy
import tracemalloc

import numpy as np
import pytest

from meshflock.results.samples import Samples
from results.made_up import made_up


def plain(samples):
    return [[np.asarray(field).tolist() for field in sample] for sample in samples]


def test_samples_read_back_like_a_list_even_while_they_are_added():
    written, samples = made_up()[0].samples, Samples()
    for count, sample in enumerate(written):
        samples.append(sample)
        assert plain([samples[count // 2], samples[-1]]) == plain([written[count // 2], sample])
    assert plain(samples) == plain(copy.deepcopy(samples)) == plain(written)
    assert plain(samples[-3:2:-7]) == plain(written[-3:2:-7])
    with pytest.raises(IndexError):
        samples[len(written)]


def test_memory_does_not_grow_with_the_number_of_samples():
    first, samples = made_up()[0].samples[0], Samples()
    tracemalloc.start()
    for t in range(1000):
        samples.append(first._replace(t=t, positions=np.full((1000, 3), float(t))))
    assert all(sample.positions[-1, -1] == t for t, sample in enumerate(samples))
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 3e6  # They hold 24 MB.
