import contextlib
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

from needs import need_module, private_network

need_module("gz")

from meshflock.core.errors import BackendError, InputError
from meshflock.radio.traffic import Channel, Outcome, Transmission
from ros.gazebo.flights import flying, scenario_of, servers
from ros.missions import running
from waiting import wait_for

PAIR = scenario_of([[0, 0, 10], [50, 0, 10]])


@contextlib.contextmanager
def hovering(tmp_path, *arguments):
    """Gives hover.py's process, what it printed and its Gazebo. Nothing is activated for it."""
    variables = {"HOME": tmp_path, "TMPDIR": tmp_path, "PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}
    with subprocess.Popen(
        [*private_network(), sys.executable, "-m", "ros.gazebo.hover", *arguments],
        cwd=Path(__file__).parents[2],
        env=variables,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as caller:
        fates = list(map(int, caller.stdout.readline().split()))
        (server,) = psutil.Process(caller.pid).children()
        yield caller, fates, server


def inside(server, *command):
    enter = ["nsenter", f"--target={server.pid}", "--user", "--net", "--preserve-credentials"]
    path = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}  # `gz` needs the environment's Ruby.
    variables = server.environ() | os.environ | path
    return subprocess.run([*enter, *command], env=variables, capture_output=True, text=True).stdout


def test_gazebo_has_a_network_of_its_own_and_dies_with_its_caller(tmp_path):
    with hovering(tmp_path) as (caller, fates, server):
        assert fates == [Outcome.DECODED] * 2
        assert Path(f"/proc/{server.pid}/ns/net").readlink() != Path(f"/proc/{caller.pid}/ns/net").readlink()
        server.suspend()  # So that it cannot notice for itself.
        caller.kill()
        wait_for(lambda: not running(server))
    assert not list(tmp_path.glob("*.sdf"))


def test_px4s_world_runs_freely_and_listens_on_loopback_alone(tmp_path):
    (tmp_path / "x500").mkdir()
    (tmp_path / "x500" / "model.config").write_text('<model><sdf version="1.9">model.sdf</sdf></model>')
    (tmp_path / "x500" / "model.sdf").write_text(
        '<sdf version="1.9"><model name="x500"><link name="base_link"><gravity>false</gravity>'
        '<sensor name="fix" type="navsat"><always_on>1</always_on><topic>fix</topic></sensor></link></model></sdf>'
    )
    with hovering(tmp_path, tmp_path) as (_, fates, server):
        assert fates == [Outcome.OUT_OF_RANGE, Outcome.DECODED]
        addresses = [line.split()[4] for line in inside(server, "ss", "-Hlntu").splitlines()]
        assert "0.0.0.0%lo:10317" in addresses
        assert all(re.match(r"127\.0\.0\.1\b|0\.0\.0\.0%lo:", address) for address in addresses)
        gz = Path(sys.executable).with_name("gz")
        assert "latitude_deg: 47." in inside(server, "timeout", "100", gz, "topic", "-e", "-n", "1", "-t", "/fix")


def test_two_runs_at_once_keep_apart_and_a_death_is_named():
    with flying(PAIR) as first, flying(PAIR) as second:
        one, other = sorted(servers(), key=lambda server: (server.create_time(), server.pid))
        assert one.environ()["GZ_PARTITION"] != other.environ()["GZ_PARTITION"]
        one.kill()
        with pytest.raises(BackendError, match="Gazebo was killed by signal 9"):
            first.advance(1.0)
        second.advance(1.0)
        with pytest.raises(BackendError, match=r"(?s)plug-in failed.*sent more than a phase carries"):
            second.mesh.carry(0, [Transmission(Channel.MESH, 0, bytes(5000))], np.array([0]), second.positions)
    assert servers() == []


def test_a_plug_in_that_cannot_load_is_named(tmp_path, monkeypatch):
    (tmp_path / "numpy.py").write_text("raise ImportError('a broken NumPy')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(BackendError, match=r"(?s)plug-in failed.*systems\.comms.*a broken NumPy"), flying(PAIR):
        pass


def test_a_gazebo_that_does_not_start_in_time_is_named_and_ended():
    with pytest.raises(BackendError, match=r"did not start within 0\.01 s"), flying(PAIR, timeout_s=0.01):
        pass
    assert servers() == []


def test_a_world_that_gazebo_refuses_is_explained(tmp_path):
    (tmp_path / "world.sdf").write_text(
        '<sdf version="1.9"><world name="w"><include><uri>model://nowhere</uri></include></world></sdf>'
    )
    with pytest.raises(BackendError, match=r"(?s)as it started.*model://nowhere"), flying(PAIR, tmp_path / "world.sdf"):
        pass


def test_a_missing_part_stops_at_once_with_the_cure(tmp_path, monkeypatch):
    def refused(cure, **options):
        with pytest.raises(InputError, match=cure), flying(PAIR, **options):
            pass

    monkeypatch.setenv("DISPLAY", "")
    monkeypatch.setenv("WAYLAND_DISPLAY", "")
    refused("needs a display", gui=True)
    monkeypatch.setitem(sys.modules, "gz.sim8", None)
    refused(r"lacks gz\.sim8.*make full")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    refused(r"no .gz. command.*make full")
