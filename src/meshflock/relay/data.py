"""Image sets for the built-in model, and how they are dealt to the devices."""

import functools
import gzip
import math
import zlib
from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple

import numpy as np

from meshflock.core.arrays import Bytes, Ints
from meshflock.core.draws import stream, uniforms
from meshflock.core.errors import InputError
from meshflock.radio.learning_links import LearningLinks
from meshflock.relay.network import DenseTask
from meshflock.relay.site import ground_groups
from meshflock.relay.task import Examples
from meshflock.scenario.formation import Formation
from meshflock.scenario.relay_defaults import Split

IMAGES_A_DEVICE = 10
TEST_DIGITS = 600
MOST_IDX_BYTES = 1_000_000_000
_UNSIGNED_BYTES = b"\0\0\x08"


class ImageSet(NamedTuple):
    training: Examples
    test: Examples
    white: int
    """The brightest value of a pixel."""
    step_size: float


def _shuffled(count: int, seed: int, purpose: str) -> Ints:
    return uniforms(stream(seed, purpose), count).argsort()


@functools.cache
def digits() -> ImageSet:
    """The UCI handwritten digits (E. Alpaydin, C. Kaynak), as scikit-learn ships them. The test set never changes."""
    # Importing scikit-learn to call load_digits takes longer than a whole run of learning.
    path = distribution("scikit-learn").locate_file("sklearn/datasets/data/digits.csv.gz")
    table = np.loadtxt(str(path), np.uint8, delimiter=",")
    test, training = np.split(table[_shuffled(len(table), 0, "test images")], [TEST_DIGITS])
    return ImageSet(Examples(training[:, :-1], training[:, -1]), Examples(test[:, :-1], test[:, -1]), 16, 0.5)


def _read_idx(folder: Path, name: str, axes: int) -> Bytes:
    path = folder / name
    if not path.exists():
        path = folder / f"{name}.gz"
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            if file.read(4) != _UNSIGNED_BYTES + bytes([axes]):
                raise ValueError("it is not an IDX file of that kind")
            shape = np.frombuffer(file.read(4 * axes), ">u4").reshape(axes).tolist()
            if not 0 < math.prod(shape) <= MOST_IDX_BYTES:
                raise ValueError(f"its size must be from 1 to {MOST_IDX_BYTES:,} bytes")
            content = file.read(math.prod(shape) + 1)
            if len(content) != math.prod(shape):
                raise ValueError("its length is not the one that its header gives")
    except FileNotFoundError:
        raise InputError(f"{folder} has no {name} or {name}.gz. Give a folder with the four IDX files.") from None
    except (OSError, EOFError, zlib.error, ValueError) as error:
        raise InputError(f"cannot read {path}: {error}. Fetch it again.") from None
    return np.frombuffer(content, np.uint8).reshape(shape)


def read_images(folder: Path) -> ImageSet:
    """MNIST's four IDX files, or those of a set in its format, such as FashionMNIST. They may be gzipped."""
    if not folder.is_dir():
        raise InputError(
            f"there is no data folder {folder}. Give one with FashionMNIST's four IDX files, "
            "which Debian's package dataset-fashion-mnist has."
        )
    parts = []
    for part in "train", "t10k":
        images, labels = (
            _read_idx(folder, f"{part}-images-idx3-ubyte", 3),
            _read_idx(folder, f"{part}-labels-idx1-ubyte", 1),
        )
        if len(images) != len(labels):
            raise InputError(f"{folder} has {len(images)} {part} images but {len(labels)} labels. Fetch them again.")
        parts.append(Examples(images, labels))
    return ImageSet(parts[0], parts[1], 255, 0.1)


def _classes_by_cluster(classes: Ints, clusters: int, split: Split, seed: int) -> list[Ints]:
    order = classes[_shuffled(len(classes), seed, "classes")]
    if split == "disjoint":
        if clusters > len(classes):
            raise InputError(f"{clusters} clusters cannot have disjoint shares of {len(classes)} classes. Use `half`.")
        return np.array_split(order, clusters)
    half = math.ceil(len(classes) / 2)
    # Windows spread evenly round the shuffled classes, so that two clusters or more cover them all.
    return [np.roll(order, -(cluster * len(classes) // clusters))[:half] for cluster in range(clusters)]


def dealt(images: ImageSet, devices: Formation, split: Split, seed: int) -> DenseTask:
    """Ten images a device, from all classes (`iid`) or from its cluster's. When they run out they are dealt again.

    A cluster is a group of devices that ground links would join if there were no walls.
    """
    inputs, labels = images.training
    deck = _shuffled(len(labels), seed, "deal")
    hands = np.resize(deck, (len(devices), IMAGES_A_DEVICE))
    if split != "iid":
        clusters = ground_groups(LearningLinks(devices.positions))
        shares = _classes_by_cluster(np.unique(labels), len(clusters), split, seed)
        for members, classes in zip(clusters, shares, strict=True):
            hands[members] = np.resize(deck[np.isin(labels[deck], classes)], hands[members].shape)
            deck = deck[np.isin(deck, hands[members]).argsort(kind="stable")]
    white = np.float32(images.white)
    data = {device: (inputs[hand] / white, labels[hand]) for device, hand in zip(devices.ids, hands, strict=True)}
    return DenseTask(data, (images.test.inputs / white, images.test.targets), step_size=images.step_size, seed=seed)
