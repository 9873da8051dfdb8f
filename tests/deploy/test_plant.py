"""Flights of the stand-in, or of real PX4 if MESHFLOCK_TEST_PX4 names one."""

import ctypes
import signal
import socket
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

from deploy.airfield import REAL_PX4, Tower, mission
from deploy.stand_in import HOLD, LAND, OFFBOARD, RETURN
from meshflock.core.errors import BackendError, InputError
from meshflock.core.guidance import smoothing_s
from meshflock.core.processes import module_command
from meshflock.deploy.plant import open_px4
from meshflock.deploy.px4.tracking import SETTLING_S, TRACKING_ERROR_M
from waiting import PATIENCE_S, wait_for

# A kilometre out, where PX4's sphere is metres from WGS84.
FAR = np.array([900.0, -700.0, 0.0])
NEAR_M = 1.5


class Clock:
    def __init__(self, plant):
        self.plant, self.began, self.mishaps = plant, time.monotonic(), {}
        plant.advance(0.0)

    def run_until(self, condition):
        wait_for(condition, self._advance)

    def _advance(self):
        self.plant.advance(time.monotonic() - self.began)
        for row, how in self.plant.mishaps():
            assert row not in self.mishaps
            self.mishaps[row] = how


def near(positions, targets):
    return bool((np.linalg.norm(positions - targets, axis=-1) < NEAR_M).all())


def descendants(root=None):
    return psutil.Process(root).children(recursive=True)


def process_with(words):
    return next(each for each in descendants() if words in " ".join(each.cmdline()))


def make_safe(tower):
    for vehicle in tower.vehicles:
        vehicle.set("COM_OBL_RC_ACT", 5)
        vehicle.set("COM_OF_LOSS_T", 4.0)


def test_twelve_fly_and_go_on_when_some_are_destroyed_die_or_are_taken_over(sitl):
    starts = FAR + [(6 * (row % 5), 6 * (row // 5), 3) for row in range(11)]
    starts = np.vstack((starts, starts[0] + (0, 0, 4)))
    carried = np.array([0.0, 4.0, 0.0])
    route = {"waypoints": [(starts.mean(axis=0) + carried).tolist()]}
    before = set(descendants())
    with Tower(100, 12) as tower:
        with open_px4(*mission(starts, 100, {"route": route}), sitl, PATIENCE_S) as plant:
            clock = Clock(plant)
            assert near(plant.positions, starts)
            setpoints = starts + np.array([5.0, 0.0, 2.0])
            targets = setpoints + carried
            plant.command(np.arange(12), setpoints)
            ctypes.PyDLL(None).sleep(4)  # Holds the interpreter's lock for longer than PX4 waits for a setpoint.
            clock.run_until(lambda: near(plant.positions, targets) and near(tower.positions, targets))
            assert not clock.mishaps
            assert tower.least_distance() > 2
            assert all(vehicle.modes == [OFFBOARD] for vehicle in tower.vehicles)

            doomed = process_with("-i 102 ")
            plant.destroy(np.array([2]))
            plant.land(np.array([5, 11]))
            process_with("-i 103 ").kill()
            tower.vehicles[4].ask_for(HOLD)
            clock.run_until(lambda: len(clock.mishaps) == 2 and not doomed.is_running() and not tower.vehicles[5].armed)
            assert clock.mishaps == {
                3: "lost its autopilot, which was killed by signal 9",
                4: "was taken over by a pilot, in hold mode",
            }
            assert tower.vehicles[5].modes == [OFFBOARD, LAND]
            assert near(tower.positions[11], targets[11]), "it must not come down on the one beneath it"

            plant.command(np.array([4, 9]), starts[[4, 9]])
            clock.run_until(lambda: near(tower.positions[9], starts[9] + carried))
            assert near(tower.positions[4], targets[4])
            assert tower.vehicles[4].modes == [OFFBOARD, HOLD]

            plant.land(np.arange(12))
            clock.run_until(lambda: not any(tower.vehicles[row].armed for row in (0, 1, *range(5, 12))))
            assert np.linalg.norm(tower.positions[11] - tower.positions[0]) > 2
            assert tower.vehicles[4].modes == [OFFBOARD, HOLD]
        assert set(descendants()) == before


def test_nothing_arms_unless_all_answer_and_are_safe(running):
    pads = np.array([(6.0 * row, 0, 0) for row in range(13)])
    tower, starts = running(120, pads[:12]), pads + np.array([0, 0, 3])

    with pytest.raises(BackendError, match=r"'u0' did not pass its checks: COM_OBL_RC_ACT is 0\. Set it to 3, 4 or 5"):
        open_px4(*mission(starts[:1], 120), None, PATIENCE_S).__enter__()

    make_safe(tower)
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as mute:
        mute.bind(("127.0.0.1", 14580 + 132))
        with pytest.raises(BackendError, match=r"^vehicle 'u12' never answered at 127\.0\.0\.1:14712 as system 133"):
            open_px4(*mission(starts, 120), None, 6).__enter__()

    with pytest.raises(BackendError, match=r"'u0' stands 1,1\d\d m from its start\. Correct origin"):
        open_px4(*mission(starts[:1] + FAR, 120), None, PATIENCE_S).__enter__()
    assert not any(vehicle.modes for vehicle in tower.vehicles)


def test_vehicles_set_down_elsewhere_form_a_stack_and_land_apart_after_an_error(running):
    tower = running(140, np.array([(5.0, 0, 0), (0.0, 0, 0), (-9.0, 0, 0)]))
    starts = np.array([(0.0, 0, 3), (0.0, 0, 7), (-9.0, 0, 3)])
    make_safe(tower)

    def fly():
        with open_px4(*mission(starts, 140), None, PATIENCE_S) as plant:
            wait_for(lambda: near(tower.positions, starts))
            plant.destroy(np.array([2]))
            wait_for(lambda: tower.vehicles[2].mode == LAND)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fly()
    wait_for(lambda: not any(vehicle.armed for vehicle in tower.vehicles))
    assert all(vehicle.modes[:2] == [OFFBOARD, LAND] for vehicle in tower.vehicles)
    assert np.abs(tower.positions[:, 2]).max() < NEAR_M
    assert tower.least_distance() > 2


def test_a_stalled_simulator_is_waited_for_but_a_failsafe_is_not_undone(sitl):
    with Tower(150, 1) as tower, open_px4(*mission([(0, 0, 0)], 150), sitl, PATIENCE_S) as plant:
        clock, (vehicle,) = Clock(plant), tower.vehicles
        simulator = process_with("-i 150 ")
        simulator.suspend()
        clock.run_until(lambda: time.monotonic() > clock.began + 3.5)
        simulator.resume()
        assert not clock.mishaps

        streamer = process_with("meshflock.deploy.px4.flight")
        streamer.suspend()
        try:
            wait_for(lambda: vehicle.mode == HOLD)
        finally:
            streamer.resume()
        clock.run_until(lambda: clock.mishaps)
        assert "failsafe" in clock.mishaps[0]
        seen = len(tower.track)
        clock.run_until(lambda: len(tower.track) > seen + 10)
        assert vehicle.modes == [OFFBOARD, HOLD]


@pytest.mark.parametrize(("ending", "mode", "instance"), [("return", RETURN, 160), ("land", HOLD, 162)])
def test_a_run_that_is_killed_still_ends_its_flight(running, ending, mode, instance):
    """The landing is called off, as a second Ctrl-C does it."""
    tower = running(instance, np.zeros((1, 3)))
    make_safe(tower)
    command = module_command("deploy.fly_until_killed", str(instance), ending)
    with subprocess.Popen(command, stdout=subprocess.PIPE) as run:
        try:
            assert run.stdout.readline() == b"flying\n"
            left = descendants(run.pid)
            wait_for(lambda: tower.positions[0, 0] > 2)
            if mode == HOLD:
                process_with("meshflock.deploy.px4.flight").terminate()
        finally:
            run.send_signal(signal.SIGKILL)
    wait_for(lambda: not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in left))
    (vehicle,) = tower.vehicles
    wait_for(lambda: vehicle.armed == (mode == HOLD) and vehicle.modes[:2] == [OFFBOARD, mode])
    if ending == "return":
        assert np.hypot(*vehicle.position[:2]) < 2


def test_an_instance_that_exits_or_is_already_running_is_named(tmp_path):
    (tmp_path / "etc").mkdir()
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/px4").write_text("#!/bin/sh\necho no airframe; exit 3\n")
    (tmp_path / "bin/px4").chmod(0o755)
    with pytest.raises(BackendError, match=r"'u0' lost its autopilot, which exited with status 3 .*no airframe"):
        open_px4(*mission([(0, 0, 3)], 170), tmp_path, PATIENCE_S).__enter__()
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as taken:
        taken.bind(("127.0.0.1", 14580 + 170))
        with pytest.raises(BackendError, match="PX4 instance 170 seems to be running"):
            open_px4(*mission([(0, 0, 3)], 170), tmp_path, PATIENCE_S).__enter__()


@pytest.mark.parametrize(
    ("first_instance", "vehicles", "message"),
    [
        (249, {}, "more than MAVLink's 250 system ids"),
        (180, {"u0": 1}, "no address for u1"),
        (180, {"u0": 1, "u1": 2, "u11": 3}, "'u11', which is not a vehicle. Did you mean 'u1'"),
        (180, {"u0": 1, "u1": 1}, "u0, u1 share system ids"),
    ],
)
def test_bad_addresses_are_refused(first_instance, vehicles, message):
    addresses = {name: {"port": 14760, "system_id": system} for name, system in vehicles.items()}
    with pytest.raises(InputError, match=message):
        open_px4(*mission([(0, 0, 3), (9, 0, 3)], first_instance, vehicles=addresses), None, 1).__enter__()


def test_a_missing_sitl_or_library_gets_its_cure(tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"holds no PX4 SITL.*make px4_sitl"):
        open_px4(*mission([(0, 0, 3)], 180), tmp_path, 1).__enter__()
    monkeypatch.setitem(sys.modules, "pymavlink", None)
    with pytest.raises(InputError, match=r"needs pymavlink.*pip install"):
        open_px4(*mission([(0, 0, 3)], 180), tmp_path, 1).__enter__()


@pytest.mark.skipif(not REAL_PX4, reason="it measures real PX4, which MESHFLOCK_TEST_PX4 names")
@pytest.mark.parametrize("speed_m_s", [5, 10])
def test_px4_keeps_within_the_error_that_planners_allow_for(sitl, speed_m_s):
    corners = np.array([(0.0, 0, 10), (50, 0, 10), (50, 30, 30), (20, 10, 10), (0, 0, 10)])
    strays_m, lates_s, t = [], [], 0.0
    with open_px4(*mission(corners[:1], 190, {"speed_m_s": speed_m_s}), sitl, PATIENCE_S) as plant:
        plant.advance(t)
        for start, leg in zip(corners, np.diff(corners, axis=0), strict=False):
            plant.command(np.array([0]), (start + leg)[None])
            due = t + np.linalg.norm(leg) / speed_m_s + smoothing_s(speed_m_s)
            while t < due + 2 * SETTLING_S:
                plant.advance(t := t + 0.1)
                flown = plant.positions[0] - start
                strays_m.append(np.linalg.norm(flown - leg * np.clip(flown @ leg / (leg @ leg), 0, 1)))
                if np.linalg.norm(flown - leg) > TRACKING_ERROR_M:
                    lates_s.append(t - due)
    print(f"\nAt {speed_m_s} m/s: strayed {max(strays_m):.2f} m at most; settled by {max(lates_s):+.1f} s.")
    assert max(strays_m) < TRACKING_ERROR_M
