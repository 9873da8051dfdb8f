import contextlib
import json
import os
import shutil
import stat
import subprocess

import pytest

from deploy.linked import free_ports
from deploy.programs.crew import MESHFLOCK, Crew
from meshflock.core.errors import BackendError, InputError
from meshflock.deploy.programs.bundle import Bundle
from meshflock.deploy.programs.control import ask
from meshflock.deploy.programs.deployment import deploy
from meshflock.deploy.programs.unit import HOME
from sim.flying import chain, files, scenario

ODD_IDS = "007", "../up", "a b%n\\$(x)", ".."


def bench_bundles(folder, formation=None, **sections):
    return deploy(scenario(formation or chain(2), **sections), folder / "bundles", autopilot=False)


def test_a_bundle_opens_anywhere_and_holds_nothing_of_what_is_to_come(tmp_path):
    spread = files(tmp_path, 1, at_s=9) | {"method": "gnn"}
    bundles, notes = bench_bundles(tmp_path, chain(3), disseminate=spread, damage=[{"at_s": 1, "lost": [0]}])
    assert [bundle.name for bundle in bundles] == ["uav-0", "uav-1", "uav-2", "station"]
    assert len(notes) == 3
    moved = Bundle.open(shutil.move(bundles[1], tmp_path / "elsewhere"))
    assert (moved.folder / "outbox" / "from-1.bin").read_bytes() == (tmp_path / "from-1.bin").read_bytes()
    assert moved.scenario.settings.disseminate.weights.is_relative_to(moved.folder)
    assert (moved.scenario.strikes, moved.scenario.files) == ((), ())
    assert moved.digest == Bundle.open(bundles[3]).digest
    assert str(tmp_path) not in (moved.folder / "mission" / "scenario.json").read_text()


@pytest.mark.parametrize("pattern", ["scenario.json", "*/*.onnx"])
def test_a_changed_scenario_or_changed_weights_change_the_digest(tmp_path, pattern):
    first, second, _ = bench_bundles(tmp_path, disseminate={"method": "gnn"}).bundles
    [path] = (first / "mission").glob(pattern)
    path.write_bytes(path.read_bytes() + b" ")
    assert Bundle.open(first).digest != Bundle.open(second).digest


def test_ids_stay_text_and_every_machine_has_private_keys_of_its_own(tmp_path):
    formation = {"positions": {name: [20 * row, 0, 30] for row, name in enumerate(ODD_IDS)}}
    bundles = bench_bundles(tmp_path, formation, name="%i\nExecStart=x").bundles
    assert set(bundles) == set((tmp_path / "bundles").iterdir())
    assert [Bundle.open(bundle).manifest.id for bundle in bundles] == [*ODD_IDS, "station"]
    assert len({(bundle / "keys").read_bytes() for bundle in bundles}) == len(bundles)
    assert not any(
        path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO) for each in bundles for path in (each, each / "keys")
    )
    assert len({(bundle / "meshflock-uav.service").read_text() for bundle in bundles[:-1]}) == 1


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_accepts_the_unit(tmp_path):
    unit = bench_bundles(tmp_path).bundles[0] / "meshflock-uav.service"
    unit.write_text(unit.read_text().replace(f"{HOME}/venv/bin/meshflock", str(MESHFLOCK)))
    checked = subprocess.run(["systemd-analyze", "verify", "--man=no", unit], capture_output=True, text=True)
    assert (checked.returncode, [line for line in checked.stderr.splitlines() if "meshflock" in line]) == (0, [])


def test_a_deployment_that_cannot_fly_or_would_overwrite_is_refused(tmp_path):
    origin = {"latitude_deg": 1, "longitude_deg": 2, "altitude_m": 3}
    for sections, cause in [
        ({}, "origin"),
        ({"origin": origin, "px4": {"vehicles": {"0": {"port": 14580, "system_id": 1}}}}, "no autopilot for 1"),
        ({"disseminate": files(tmp_path, 0, name=".profile")}, "hidden"),
    ]:
        with pytest.raises(InputError, match=cause):
            deploy(scenario(chain(2), **sections), tmp_path / "bundles")
    keys = bench_bundles(tmp_path).bundles[0] / "keys"
    before = keys.read_bytes()
    with pytest.raises(InputError, match="not empty"):
        bench_bundles(tmp_path)
    assert keys.read_bytes() == before


def test_a_bundle_that_is_mixed_up_or_from_a_later_release_is_refused(tmp_path):
    first, second, station = bench_bundles(tmp_path).bundles
    with pytest.raises(InputError, match="only in link"):
        Bundle.open(first, ["swarm.speed_m_s=9"])
    with pytest.raises(InputError, match="one machine's folder"):
        Bundle.open(first.parent)
    shutil.copy(second / "keys", first / "keys")
    with pytest.raises(InputError, match="another machine"):
        Bundle.open(first)
    (station / "bundle.json").write_text(json.dumps(json.loads((station / "bundle.json").read_text()) | {"format": 2}))
    with pytest.raises(InputError, match="later meshflock"):
        Bundle.open(station)


def test_the_operator_is_told_what_is_wrong_and_no_key_reaches_an_output(tmp_path):
    deep = tmp_path / ("a folder whose path is too long for a socket " * 3)
    deep.mkdir()
    first, second, station = bundles = bench_bundles(deep, link=free_ports()).bundles
    with (first / "mission" / "scenario.json").open("a") as file:
        file.write("\n")

    def meshflock(*words):
        done = subprocess.run([MESHFLOCK, *words], capture_output=True, text=True)
        said.append(done.stdout + done.stderr)
        return done.returncode, said[-1]

    said = []
    with pytest.raises(BackendError, match="meshflock station"):
        ask(station)
    with Crew(bundles) as crew:
        crew.start(0, 2)
        crew.until(lambda status: status["machines"][0]["heard_s"] is not None)
        for words, status, text in [
            (["preflight", station], 1, "Vehicle 0 has another scenario"),
            (["order", station, "start"], 2, "Vehicle 1 has never been heard"),
            (["order", station, "hold", "--wait", "0"], 1, "no answer yet from"),
            (["order", station, "lnad"], 2, "Did you mean 'land'"),
            (["order", station, "destroy"], 2, "destroy ID"),
            (["order", station, "go-to", "0", "-5", "0", "30"], 2, "that is flying"),
            (["order", first, "hold"], 2, "only the station"),
            (["order", station, "revoke", "1", "--wait", "100"], 0, "all have answered"),
            (["status", station], 0, "is revoked"),
            (["station", station], 2, "running already"),
            (["station", second], 2, "meshflock uav"),
        ]:
            found, output = meshflock(*words)
            assert (found, text in " ".join(output.split())) == (status, True), output
        assert [crew.end(node) for node in (0, 2)] == [0, 0]
    said += [path.read_text() for path in station.parent.glob("output-*")]
    secrets = [value for value in json.loads((station / "keys").read_text()).values() if len(str(value)) > 40]
    assert secrets
    assert not any(secret in text for secret in secrets for text in said)


def test_the_live_view_shows_the_swarm_and_a_space_among_other_keys_holds_it(tmp_path):
    *_, station = bundles = bench_bundles(tmp_path, link=free_ports()).bundles
    keyboard, terminal = os.openpty()
    os.set_blocking(keyboard, False)
    screen = bytearray()

    def shows(text):
        with contextlib.suppress(BlockingIOError):
            screen.extend(os.read(keyboard, 1 << 16))
        return text in screen

    with Crew(bundles) as crew:
        crew.start()
        crew.fly()
        environment = os.environ | {"TERM": "xterm", "COLUMNS": "120"}
        command = [MESHFLOCK, "status", station, "--watch"]
        with subprocess.Popen(command, stdin=terminal, stdout=terminal, env=environment) as view:
            try:
                crew.until(lambda _: shows(b"Space holds") and shows(b"90.0"))
                os.write(keyboard, b"x ")
                crew.until(lambda status: shows(b"holding") and status["stage"] == "holding")
            finally:
                view.kill()
