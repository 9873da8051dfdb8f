import json
import stat

import pytest

from meshflock.core.errors import InputError
from meshflock.deploy.security.keys import Keys, issue


@pytest.fixture
def saved(tmp_path):
    keys = issue(3, 2, b"mission")[0]
    keys.save(tmp_path / "keys")
    return keys, tmp_path / "keys"


def test_keys_come_back_from_a_file_that_only_its_owner_can_read(saved):
    keys, path = saved
    assert Keys.load(path) == keys
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert repr(keys) == "Keys(node=0, nodes=3, station=2)"


@pytest.mark.parametrize("mode", [0o640, 0o604, 0o620])
def test_a_file_that_others_can_reach_is_refused(saved, mode):
    saved[1].chmod(mode)
    with pytest.raises(InputError, match="chmod 600"):
        Keys.load(saved[1])


@pytest.mark.parametrize("change", [{"format": 2}, {"node": 3}, {"shared": "00"}, {"secret": None}, {"nodes": "x"}, {}])
def test_a_damaged_file_is_refused_without_a_word_of_it(saved, change):
    keys, path = saved
    path.write_text(json.dumps(json.loads(path.read_text()) | change)[: None if change else -1])
    with pytest.raises(InputError, match="not a key file") as refusal:
        Keys.load(path)
    assert keys.secret.hex() not in str(refusal.value)
    assert refusal.value.__context__ is None


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match="nothing: No such file"):
        Keys.load(tmp_path / "nothing")


def test_only_a_machine_and_the_station_share_its_key():
    first, second, station = issue(3, 2, b"mission")
    assert first.between(0, "use") == station.between(0, "use") != second.between(0, "use")
    assert first.between(0, "use") != first.between(0, "another use")
