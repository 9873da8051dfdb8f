import pickle

import numpy as np
import pytest

from meshflock.core.errors import InputError
from meshflock.core.tensors import Format, read_tensors, write_tensors

FORMAT = Format("weights", 1)


def test_arrays_and_facts_read_back_whatever_their_layout(tmp_path):
    arrays = {"turned": np.arange(6.0).reshape(2, 3).T, "step": np.array(3, np.float32)}
    write_tensors(tmp_path / "w", FORMAT, arrays, {"é": [1]})
    read = read_tensors(tmp_path / "w", FORMAT)
    assert {name: each.tolist() for name, each in read.arrays.items()} == {
        "turned": [[0, 3], [1, 4], [2, 5]],
        "step": 3,
    }
    assert read.facts == {"é": [1]}


@pytest.mark.parametrize(
    ("format", "message"), [(Format("keys", 1), "holds keys"), (Format("weights", 2), "version 2")]
)
def test_another_format_is_refused(tmp_path, format, message):
    write_tensors(tmp_path / "w", format, {}, {})
    with pytest.raises(InputError, match=message):
        read_tensors(tmp_path / "w", FORMAT)


@pytest.mark.parametrize("content", [b"", pickle.dumps(print), None])
def test_what_is_not_such_a_file_is_refused(tmp_path, content):
    if content is not None:
        (tmp_path / "w").write_bytes(content)
    with pytest.raises(InputError, match=r"damaged|cannot read"):
        read_tensors(tmp_path / "w", FORMAT)
