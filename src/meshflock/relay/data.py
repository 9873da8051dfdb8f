"""What devices learn from: the UCI handwritten digits (E. Alpaydin, C. Kaynak), as scikit-learn ships them."""

import functools
from importlib.metadata import distribution
from typing import NamedTuple

import numpy as np

from meshflock.core.arrays import Ints, Singles
from meshflock.core.draws import stream, uniforms

IMAGES_A_DEVICE = 10
TEST_IMAGES = 600


class Examples(NamedTuple):
    images: Singles
    """Pixels from 0 to 1, on the last axis."""
    labels: Ints

    def at(self, rows: Ints) -> "Examples":
        return Examples(self.images[rows], self.labels[rows])


@functools.cache
def digits() -> Examples:
    # Importing scikit-learn to call load_digits takes longer than a whole run of learning.
    table = np.loadtxt(
        str(distribution("scikit-learn").locate_file("sklearn/datasets/data/digits.csv.gz")), delimiter=","
    )
    return Examples((table[:, :-1] / 16).astype(np.float32), table[:, -1].astype(np.int64))


def _shuffled(count: int, seed: int, purpose: str) -> Ints:
    return uniforms(stream(seed, purpose), count).argsort()


def _test_and_training_rows() -> list[Ints]:
    return np.split(_shuffled(len(digits().labels), 0, "test images"), [TEST_IMAGES])


def held_out() -> Examples:
    """The test images, the same for every seed. No device trains on them."""
    return digits().at(_test_and_training_rows()[0])


def local_examples(devices: range, seed: int) -> Examples:
    """Each device's own images, dealt at random. Past 119 devices, images are dealt again."""
    training = _test_and_training_rows()[1]
    dealt = np.arange(devices.start * IMAGES_A_DEVICE, devices.stop * IMAGES_A_DEVICE) % len(training)
    return digits().at(training[_shuffled(len(training), seed, "deal")[dealt]].reshape(-1, IMAGES_A_DEVICE))
