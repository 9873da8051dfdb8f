import json
import signal
import subprocess

import pytest

from experiments.sweep.sweeping import COMMAND, install_planners, line_of, lines, rows, wait_until, written
from meshflock.core.errors import InputError
from meshflock.experiments.sweep.load import load_sweep
from meshflock.experiments.sweep.run import replay, run_sweep
from meshflock.scenario.load import load_scenario
from meshflock.sim import mission

pytest.importorskip("pyarrow")


def command(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, **options)


def test_a_killed_sweep_resumes_past_a_torn_record_and_shares_its_folder_with_nobody(tmp_path):
    environment, gate = install_planners(tmp_path / "site", gate_after=5), tmp_path / "site" / "gate"
    file = written(tmp_path, "heal: {uavs: 20}\nmethods: [gated]\nseeds: 9\nmetrics: [steps]")
    out, notes = tmp_path / "runs" / "sweep-sweep", tmp_path / "site" / "notes"
    gate.touch()
    with subprocess.Popen([*COMMAND, file, "--workers=1"], cwd=tmp_path, env=environment) as first:
        try:
            wait_until(lambda: len(lines(notes)) == 6, first)
            second = command(file, "--overwrite", cwd=tmp_path, env=environment)
        finally:
            first.send_signal(signal.SIGKILL)
    assert (second.returncode, "another run is writing" in second.stderr) == (2, True)
    journal = out / "journal.jsonl"
    assert len(lines(journal)) == 5
    journal.write_bytes(journal.read_bytes()[:-20])
    gate.unlink()

    resumed = command(file, "--json", "--workers=1", cwd=tmp_path, env=environment)
    assert (resumed.returncode, json.loads(resumed.stdout)["ran"]) == (0, 5)
    assert "5/5" in resumed.stderr
    assert lines(notes)[6:8] == lines(notes)[4:6]
    assert (len(lines(notes)), len(set(lines(notes)))) == (11, 9)
    assert [(row["seed"], row["status"]) for row in rows(out)] == [(str(seed), "ok") for seed in range(9)]
    assert [json.loads(line)["status"] for line in lines(journal)[5:]] == ["ok"] * 5


def test_failures_are_recorded_apart_and_their_command_replays_them(tmp_path):
    environment = install_planners(tmp_path / "site")
    text = "heal: {uavs: 20}\nmethods: [hangs, kills, raises, holds]\nseeds: 1\nmetrics: [steps]\ntimeout_s: 3"
    written(tmp_path, text, "it's here/sweep.yaml")
    ended = command("it's here/sweep.yaml", "--out", "out", "--json", cwd=tmp_path, env=environment)
    found = json.loads(ended.stdout)
    assert (ended.returncode, found["statuses"]) == (1, {"ok": 0, "missed": 1, "raised": 1, "hung": 1, "crashed": 1})
    hung, crashed, raised = found["failures"]
    assert ("3 s" in hung["cause"], "signal 9" in crashed["cause"]) == (True, True)
    assert "in hangs" in (tmp_path / "out" / "report.html").read_text()
    assert rows(tmp_path / "out")[2]["replay"] == raised["replay"]
    again = subprocess.run(raised["replay"], shell=True, cwd="/", env=environment, capture_output=True, text=True)
    assert (again.returncode, "=<b>no</b>" in raised["cause"], raised["cause"] in again.stderr) == (1, True, True)


def test_missions_are_those_of_run_and_a_change_is_noticed(tmp_path):
    written(tmp_path, line_of(3), "line.csv")
    text = "swarm: {formation: line.csv}\ndamage: [{at_s: 1, lost: [1]}]"
    scenario, out = written(tmp_path, text, "mission.yaml"), tmp_path / "out"
    text = "scenario: ../mission.yaml\nmetrics: [frames]\nseeds: [3]\nvary: {radio.loss: [0.2]}"
    file = written(tmp_path, text, "sweeps/loss.yaml")
    (record,) = run_sweep(load_sweep(file), out).records.values()
    flown = mission.run(load_scenario(scenario, 3, ["radio.loss=0.2"])).summary
    assert record.metrics["frames"] == sum(channel.frames_sent for channel in flown.radio.values())

    file.write_text(text.replace("[0.2]", "[0.2, 0]"))
    with pytest.raises(InputError, match=r"changed since: `vary` of loss.yaml\."):
        run_sweep(load_sweep(file), out)
    assert len(rows(out)) == 1
    sweep = load_sweep(file)
    assert (run_sweep(sweep, out, update=True).ran, len(rows(out))) == (1, 2)
    assert replay(sweep, next(sweep.cases()), tmp_path / "one").metrics == record.metrics
    assert (tmp_path / "one" / "tracks.csv").exists()
    with pytest.raises(InputError, match="holds earlier results"):
        run_sweep(sweep, tmp_path / "one")

    written(tmp_path, line_of(3, 90), "line.csv")
    with pytest.raises(InputError, match=r"changed since: the input ../line.csv\."):
        run_sweep(load_sweep(file), out)
