import sys

import pytest

from meshflock.core.errors import InputError
from meshflock.sim.needs import require_needs
from sim.flying import chain, scenario


@pytest.fixture
def with_task(tmp_path):
    def with_task(code):
        (tmp_path / "task.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\n{code}")
        return scenario(chain(2), relay={"devices": {"positions": {"d": [0, 0, 0]}}, "task": tmp_path / "task.py"})

    return with_task


def test_missing_pytorch_is_noticed_and_the_task_is_never_run(with_task, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    require_needs(with_task("import numpy"))
    tasks = map(with_task, ["import torch.nn as nn", "from meshflock.relay.torch_task import TorchTask"])
    for needy in tasks:
        with pytest.raises(InputError, match=r"task\.py needs torch"):
            require_needs(needy)
    with pytest.raises(InputError, match="needs torch"):
        require_needs(scenario(chain(2), heal={"method": "addiff-gt"}))
    with pytest.raises(InputError, match=r"not valid Python: .*line 2"):
        require_needs(with_task("def ("))
    assert not (tmp_path / "ran").exists()
