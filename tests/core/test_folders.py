import os
import subprocess
import sys

import pytest

from meshflock.core.errors import InputError
from meshflock.core.folders import claimed

RESULTS = "summary.json", "received/"


def names(path):
    return sorted(entry.name for entry in path.iterdir())


def claim(out, overwrite):
    with claimed(out, RESULTS, overwrite):
        pass


@pytest.mark.parametrize("name", ["summary.json", "received"])
def test_any_earlier_result_is_refused_and_kept(tmp_path, name):
    (tmp_path / name).write_text("earlier")
    with pytest.raises(InputError, match=f"{name}.*--out.*--overwrite"):
        claim(tmp_path, overwrite=False)
    assert (tmp_path / name).read_text() == "earlier"


def test_overwriting_removes_only_results(tmp_path):
    (tmp_path / "received" / "3").mkdir(parents=True)
    for name in ("summary.json", "notes.txt", "received/3/tile.png"):
        (tmp_path / name).touch()
    claim(tmp_path, overwrite=True)
    assert names(tmp_path) == ["notes.txt"]


def test_overwriting_does_not_follow_a_link(tmp_path):
    (tmp_path / "precious").mkdir()
    (tmp_path / "precious" / "tile.png").touch()
    (tmp_path / "received").symlink_to(tmp_path / "precious")
    claim(tmp_path, overwrite=True)
    assert (names(tmp_path), names(tmp_path / "precious")) == (["precious"], ["tile.png"])


@pytest.mark.parametrize("place", ["file", "file/below"])
def test_a_folder_that_cannot_be_made_is_bad_input(tmp_path, place):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"cannot write.*--out"):
        claim(tmp_path / place, overwrite=True)


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write anywhere")
def test_a_read_only_folder_is_bad_input(tmp_path):
    tmp_path.chmod(0o555)
    with pytest.raises(InputError, match="cannot write"):
        claim(tmp_path, overwrite=False)


def test_a_folder_is_held_for_the_block_and_no_longer(tmp_path):
    nested = tmp_path / "new" / "folder"
    with claimed(nested), pytest.raises(InputError, match="another run"):
        claim(nested / ".." / nested.name, overwrite=True)
    claim(nested, overwrite=False)


def test_a_running_process_holds_the_folder_and_a_killed_one_does_not(tmp_path):
    script = "import sys, pathlib, meshflock.core.folders as f\n"
    script += "with f.claimed(pathlib.Path(sys.argv[1])): print('claimed', flush=True); input()"
    command = [sys.executable, "-c", script, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        assert other.stdout.readline() == b"claimed\n"
        with pytest.raises(InputError, match="another run"):
            claim(tmp_path, overwrite=True)
        other.kill()
    claim(tmp_path, overwrite=False)
