import pytest

torch = pytest.importorskip("torch")

from meshflock.core.errors import InputError  # noqa: E402
from meshflock.training.checkpoints import Checkpoint  # noqa: E402


def test_a_network_that_was_edited_since_does_not_resume(tmp_path):
    first, edited = (Checkpoint(tmp_path / "run", {}, {"actor": torch.nn.Linear(2, width)}, {}) for width in (3, 4))
    first.save({"rounds": 1})
    with pytest.raises(InputError, match="other layers"):
        edited.resume()
    assert first.resume() == {"rounds": 1}
