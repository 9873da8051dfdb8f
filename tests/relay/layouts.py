"""Small layouts and data for the tests of relay learning."""

import gzip

import numpy as np

from meshflock.experiments.relay.layouts import like_the_paper
from meshflock.radio.learning_links import LearningLinks
from meshflock.relay.network import DenseTask
from meshflock.relay.site import Site
from meshflock.scenario.formation import Formation

PAPER_LIKE = like_the_paper(3)


def formation(positions):
    return Formation(tuple(f"d{row}" for row in range(len(positions))), np.array(positions, float))


def clusters(*centres):
    """Three devices round each centre, whose height may be left out."""
    around = (0, 0, 0), (2, 0, 0), (0, 2, 0)
    return formation([np.add((*centre, 0)[:3], offset) for centre in centres for offset in around])


def site_of(devices, walls=(), speed=5.0):
    return Site(LearningLinks(devices.positions, walls), devices.positions[:, 2].mean() + 10, speed)


def blobs(count, seed=0):
    """Points in four dimensions, of three classes that barely overlap."""
    draws = np.random.default_rng(seed)
    labels = np.arange(count) % 3
    return 2 * np.eye(4)[labels] + 0.4 * draws.normal(size=(count, 4)), labels


def blob_data(ids):
    return {name: blobs(6 + row, row + 1) for row, name in enumerate(ids)}


def blob_task(ids, **changed):
    return DenseTask(blob_data(ids) | changed, blobs(90))


def write_idx(folder, suffix=""):
    """A set of 4 by 4 images, in which the pixel with the label's number is bright."""
    for part, count in ("train", 400), ("t10k", 50):
        labels = (np.arange(count) % 10).astype(np.uint8)
        images = np.random.default_rng(count).integers(40, size=(count, 16), dtype=np.uint8)
        images[np.arange(count), labels] = 255
        for name, array in (f"{part}-images-idx3", images.reshape(-1, 4, 4)), (f"{part}-labels-idx1", labels):
            content = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.tobytes()
            (folder / f"{name}-ubyte{suffix}").write_bytes(gzip.compress(content) if suffix else content)
    return folder


def write_devices(path, devices):
    rows = (f"{name},{x},{y},{z}" for name, (x, y, z) in zip(devices.ids, devices.positions.tolist(), strict=True))
    path.write_text("\n".join(("id,x,y,z", *rows)))
    return path
