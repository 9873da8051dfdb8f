"""Runs the commands of docs/field-day.md as they stand there, with an autopilot on a serial port for each vehicle."""

import contextlib
import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import yaml

from deploy.airfield import ORIGIN, REAL_PX4, Tower
from deploy.linked import free_ports
from deploy.programs.crew import MESHFLOCK, PATIENCE_S
from meshflock.core.bundled import CONFIG
from meshflock.core.processes import die_with_parent
from meshflock.deploy.px4.sitl import Instance, built_in_physics, find_build
from meshflock.deploy.px4.tracking import TRACKING_ERROR_M
from meshflock.scenario.geodesy import Frame
from waiting import wait_for

PAGE = Path(__file__).parents[3] / "docs" / "field-day.md"
FIRST_INSTANCE = 230
PADS = np.array([[-36, -8, 0], [-22, -8, 0], [6, -9, 0], [-6, -8, 0], [24, 0, 0], [36, 10, 0]], float)
"""3 and 4 stand the wrong way round."""


def commands():
    for block in re.findall(r"```bash\n(.*?)```", PAGE.read_text(), re.DOTALL):
        for line in filter(None, map(str.strip, block.splitlines())):
            command, _, comment = (part.strip() for part in line.partition("#"))
            yield from (
                [command.replace("uav-1", f"uav-{k}") for k in range(1, 7)] if "likewise" in comment else [command]
            )


def write_drill(folder):
    """With the changes that the checklist asks for."""
    drill = yaml.safe_load((CONFIG / "field" / "drill.yaml").read_text())
    drill["origin"] = dict(zip(drill["origin"], ORIGIN, strict=True))
    drill["link"], drill["radio"]["phase_s"] = free_ports(), 0.02
    for row, address in enumerate(drill["px4"]["vehicles"].values()):
        address |= {"device": str(folder / f"serial-{row}"), "system_id": FIRST_INSTANCE + row + 1}
    (folder / "drill.yaml").write_text(yaml.safe_dump(drill))
    return drill


def switch_on(sitl, folder, stack):
    """The autopilots, configured as the checklist says. Returns their tower."""
    for row, place in enumerate(Frame(*ORIGIN).places(PADS)):
        own = {
            "PX4_PARAM_COM_OBL_RC_ACT": "5",
            "PX4_PARAM_COM_OF_LOSS_T": "5",
            "STAND_IN_SERIAL": f"{folder}/serial-{row}",
        }
        stack.callback(
            Instance(find_build(sitl), FIRST_INSTANCE + row, folder / str(row), built_in_physics(place) | own).kill
        )
    return stack.enter_context(Tower(FIRST_INSTANCE, len(PADS)))


@pytest.mark.skipif(bool(REAL_PX4), reason="SITL has no serial port")
def test_the_checklist_takes_six_vehicles_through_a_split_and_home(sitl, tmp_path):
    drill, towers = write_drill(tmp_path), []
    with contextlib.ExitStack() as stack:
        for command in commands():
            if command.startswith("meshflock uav") and not towers:
                towers.append(switch_on(sitl, tmp_path, stack))
            if command.endswith(" start"):
                assert not any(vehicle.modes for vehicle in towers[0].vehicles), "a vehicle armed too soon"
            output = stack.enter_context((tmp_path / "output.txt").open("a"))
            line = f"exec {command.removesuffix('&')}".replace("meshflock", str(MESHFLOCK), 1)
            process = subprocess.Popen(
                line, shell=True, cwd=tmp_path, stdout=output, stderr=output, preexec_fn=die_with_parent
            )
            stack.callback(process.wait)
            stack.callback(process.kill)
            if not command.endswith("&"):
                assert process.wait(2 * PATIENCE_S) == 0, f"{command}\n{(tmp_path / 'output.txt').read_text()[-3000:]}"
        wait_for(lambda: any(tmp_path.glob("bundles/station/results/*/report.html")))

    [tower], corners = towers, np.array(drill["safety"]["fence"])
    track = np.array([places for places in tower.track if np.isfinite(places).all()])
    assert tower.least_distance() >= drill["swarm"]["separation_m"]
    assert ((track[..., :2] > corners.min(axis=0)) & (track[..., :2] < corners.max(axis=0))).all()
    assert not any(vehicle.armed for vehicle in tower.vehicles)
    assert np.abs(tower.positions - PADS).max() < 2 * TRACKING_ERROR_M
    summary = json.loads((tmp_path / "flown" / "summary.json").read_text())
    assert (summary["backend"], summary["believed_lost"], summary["landed"]) == ("field", [3], True)
    assert summary["heal"]["flights"][0]["movers"]
    assert {path.name for path in (tmp_path / "flown").iterdir()} >= {"tracks.csv", "report.html", "run.mcap"}
