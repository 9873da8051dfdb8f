import numpy as np
import pytest
from sklearn.datasets import load_digits

from meshflock.core.errors import InputError
from meshflock.relay.data import dealt, digits, read_images
from relay.layouts import clusters, write_idx

THREE = clusters((0, 0), (30, 0), (60, 0))


def test_our_digits_are_scikit_learns_each_once():
    images, theirs = digits(), load_digits()
    ours = np.vstack([np.column_stack(part) for part in (images.training, images.test)])
    assert sorted(ours.tolist()) == sorted(np.column_stack((theirs.data, theirs.target)).tolist())


@pytest.mark.parametrize("suffix", ["", ".gz"])
def test_idx_files_are_read_plain_or_gzipped(tmp_path, suffix):
    images = read_images(write_idx(tmp_path, suffix))
    assert (images.training.inputs.shape, len(images.test.targets)) == ((400, 4, 4), 50)
    assert (images.test.inputs.reshape(50, -1).argmax(axis=1) == images.test.targets).all()


@pytest.mark.parametrize(
    ("suffix", "damage", "problem"),
    [
        ("", lambda content: content[:-1], "its length"),
        ("", lambda content: content[:6], "cannot read"),
        ("", lambda content: b"<html>" + content, "not an IDX file"),
        ("", lambda content: content[:4] + b"\xff" * 4, "its size must be"),
        ("", lambda content: content[:7] + b"\x01\x00", "50 t10k images but 1 labels"),
        (".gz", lambda content: content[:-12], "t10k-labels-idx1-ubyte.gz"),
    ],
)
def test_a_damaged_file_is_refused_by_name(tmp_path, suffix, damage, problem):
    path = write_idx(tmp_path, suffix) / f"t10k-labels-idx1-ubyte{suffix}"
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=problem):
        read_images(tmp_path)


def test_a_missing_folder_or_file_is_refused_by_name(tmp_path):
    with pytest.raises(InputError, match=r"no data folder .*absent"):
        read_images(tmp_path / "absent")
    with pytest.raises(InputError, match="has no train-images-idx3-ubyte"):
        read_images(tmp_path)


@pytest.mark.parametrize(("split", "sizes"), [("iid", [10, 10, 10]), ("half", [5, 5, 5]), ("disjoint", [4, 3, 3])])
def test_each_cluster_gets_its_classes_and_no_image_is_dealt_twice(split, sizes):
    data = list(dealt(digits(), THREE, split, 1).data.values())
    classes = [{label for _, labels in data[first : first + 3] for label in labels} for first in (0, 3, 6)]
    assert [len(its) for its in classes] == pytest.approx(sizes, abs=split == "iid")
    assert len(set.union(*classes)) == 10
    assert len(np.unique(np.vstack([inputs for inputs, _ in data]), axis=0)) == 90


def test_more_clusters_than_classes_cannot_be_disjoint():
    with pytest.raises(InputError, match="11 clusters"):
        dealt(digits(), clusters(*((30 * k, 0) for k in range(11))), "disjoint", 0)
