import json
import os
import subprocess
import sys

import pytest

from meshflock.core.errors import InputError
from meshflock.results import folder
from meshflock.results.folder import claim, release, write_results
from results.made_up import made_up

FILES = ["report.html", "run.mcap", "summary.json", "tracks.csv"]


def names(path):
    return sorted(entry.name for entry in path.iterdir())


@pytest.fixture
def out(tmp_path):
    yield tmp_path
    release(tmp_path)


def test_a_run_leaves_its_four_files_and_frees_the_folder(out):
    nested = out / "new" / "folder"
    claim(nested, overwrite=False)
    write_results(nested, *made_up())
    assert names(nested) == FILES
    claim(nested, overwrite=True)
    release(nested)


@pytest.mark.parametrize("name", [*FILES, "received"])
def test_any_earlier_result_is_refused_and_kept(out, name):
    (out / name).write_text("earlier")
    with pytest.raises(InputError, match=f"{name}.*--out.*--overwrite"):
        claim(out, overwrite=False)
    assert (out / name).read_text() == "earlier"
    claim(out, overwrite=True)


def test_overwriting_removes_only_results(out):
    (out / "received" / "3").mkdir(parents=True)
    for name in (*FILES, "notes.txt", "received/3/tile.png"):
        (out / name).touch()
    claim(out, overwrite=True)
    assert names(out) == ["notes.txt"]


def test_overwriting_does_not_follow_a_link(out):
    (out / "precious").mkdir()
    (out / "precious" / "tile.png").touch()
    (out / "received").symlink_to(out / "precious")
    claim(out, overwrite=True)
    assert (names(out), names(out / "precious")) == (["precious"], ["tile.png"])


@pytest.mark.parametrize("place", ["file", "file/below"])
def test_a_folder_that_cannot_be_made_is_bad_input(out, place):
    (out / "file").touch()
    with pytest.raises(InputError, match=r"cannot write.*--out"):
        claim(out / place, overwrite=True)


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write anywhere")
def test_a_read_only_folder_is_bad_input(out):
    out.chmod(0o555)
    with pytest.raises(InputError, match="cannot write"):
        claim(out, overwrite=False)


def test_one_process_cannot_claim_a_folder_twice(out):
    claim(out, overwrite=False)
    with pytest.raises(InputError, match="another run"):
        claim(out / ".." / out.name, overwrite=True)


def test_a_running_process_holds_the_folder_and_a_killed_one_does_not(out):
    script = "import sys, pathlib, meshflock.results.folder as f; f.claim(pathlib.Path(sys.argv[1]), False)\n"
    script += "print('claimed', flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", script, out], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        assert other.stdout.readline() == b"claimed\n"
        (out / "received").mkdir()
        with pytest.raises(InputError, match="another run"):
            claim(out, overwrite=True)
        (out / "received").rmdir()
        other.kill()
    claim(out, overwrite=False)


def test_the_summary_is_strict_json(out):
    recording, summary = made_up()
    summary.heal.closest_approach_m = float("inf")
    summary.scenario = {"name": "Überflug", "limit": float("nan")}
    write_results(out, recording, summary)
    written = json.loads((out / "summary.json").read_bytes(), parse_constant=pytest.fail)
    assert written["heal"]["closest_approach_m"] is None
    assert written["scenario"] == {"name": "Überflug", "limit": None}


def test_an_interrupted_write_leaves_the_summary_and_no_half_file(out, monkeypatch):
    def interrupted(file, recording):
        file.write(b"t,id")
        raise KeyboardInterrupt

    monkeypatch.setattr(folder, "write_tracks", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_results(out, *made_up())
    assert names(out) == ["summary.json"]
