"""What each launch file starts.

`ros2 launch` runs on the system's Python, which does not have the core, so only the standard library is imported here.
"""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple


class Refusal(Exception):
    """The launch cannot start. The message gives the cure."""


class Argument(NamedTuple):
    description: str
    default: str = ""
    choices: tuple[str, ...] = ()


class Launch(NamedTuple):
    arguments: tuple[str, ...]
    required: tuple[str, ...] = ()
    """Unless there is a bundle."""
    scenario: str = "landslide/mission.yaml"
    """In `config`, for when the user names none."""
    world: str = "landslide"
    """The Gazebo world that goes with that scenario."""


class Process(NamedTuple):
    name: str
    command: list[str]
    environment: dict[str, str]


def _switch(description: str, default: str = "false") -> Argument:
    return Argument(description, default, ("true", "false"))


ARGUMENTS = {
    "scenario": Argument("A scenario file, in place of this launch file's own."),
    "backend": Argument("What flies the vehicles.", "gazebo", ("ros", "gazebo", "px4")),
    "seed": Argument("Replaces the scenario's seed."),
    "disseminate_method": Argument("Replaces the scenario's disseminate.method, with gnn for example."),
    "heal_method": Argument("Replaces the scenario's heal.method, with addiff-gt for example."),
    "relay_planner": Argument("Replaces the scenario's relay.planner, with paper for example."),
    "network": _switch("Let DDS leave loopback, with no authentication."),
    "rviz": _switch("Open RViz."),
    "gui": _switch("Open Gazebo's window."),
    "world": Argument("A bundled Gazebo world's name, or an SDF file."),
    "px4": Argument("The folder of a PX4 SITL to start."),
    "real_time": _switch("Go no faster than the wall clock.", "true"),
    "out": Argument("The folder for the results. By default a new one in runs/."),
    "overwrite": _switch("Replace earlier results in that folder."),
    "keep_received": _switch("Keep each file as each UAV decoded it."),
    "remote": Argument("The ids, with commas between them, of the UAVs that uav.launch.py starts."),
    "id": Argument("This UAV's id in the formation."),
    "bundle": Argument("This machine's folder from `meshflock deploy`. With it, nothing is simulated."),
    "interface": Argument("Replaces the bundle's link.interface on this machine."),
}
_SCENARIO_KEYS = {
    "disseminate_method": "disseminate.method",
    "heal_method": "heal.method",
    "relay_planner": "relay.planner",
}
_EVERYWHERE = "scenario", "backend", "seed", *_SCENARIO_KEYS, "network"
_MISSION = *_EVERYWHERE, "rviz", "gui", "world", "px4", "real_time", "out", "overwrite", "keep_received"
_DEPLOYED = "bundle", "interface"
# The others are options of the same name.
_NOT_OPTIONS = "scenario", "id", "network", "rviz", *_SCENARIO_KEYS

LAUNCHES = {
    "mission.launch.py": Launch(_MISSION),
    "papers.launch.py": Launch(_MISSION, scenario="papers/together.yaml"),
    "dissemination.launch.py": Launch(_MISSION, scenario="papers/dissemination.yaml", world="field"),
    "healing.launch.py": Launch(_MISSION, scenario="papers/healing.yaml", world="field"),
    "relay.launch.py": Launch(_MISSION, scenario="papers/relay.yaml", world="relay"),
    "station.launch.py": Launch((*_DEPLOYED, "remote", *_MISSION), required=("remote",)),
    "uav.launch.py": Launch((*_DEPLOYED, "id", *_EVERYWHERE), required=("id",)),
    "device.launch.py": Launch(_DEPLOYED, required=("bundle",)),
}


def processes(launch_file: Path, given: Mapping[str, str], environment: Mapping[str, str]) -> list[Process]:
    """The processes to start for these arguments. The launch lasts as long as the first.

    That one checks the scenario, the methods and its back end's parts as it starts. For all else this raises Refusal.
    """
    launch, config = LAUNCHES[launch_file.name], launch_file.parents[1] / "config"
    values = _complete(launch_file.name, given)
    if "world" in values and values["backend"] == "gazebo" and not values["scenario"]:
        values["world"] = values["world"] or launch.world
    scenario = values.get("scenario") or str(config / launch.scenario)
    for window in "rviz", "gui":
        if values.get(window) == "true" and not (environment.get("DISPLAY") or environment.get("WAYLAND_DISPLAY")):
            raise Refusal(f"{window}:=true needs a display. Set DISPLAY, or leave {window} out.")

    # A run would otherwise pick a free domain, where the user's own tools do not look.
    variables = {**environment, "ROS_DOMAIN_ID": environment.get("ROS_DOMAIN_ID") or "0"}
    if values.get("network") == "true":
        variables["MESHFLOCK_ROS_NETWORK"] = "1"
    meshflock = _find("meshflock", "Activate the environment that has it: source ros2_ws/.venv/bin/activate", variables)
    module = [str(meshflock.resolve().with_name("python3")), "-P", "-m"]
    if bundle := values.get("bundle"):
        own = [f"--set=link.interface={values['interface']}"] if values["interface"] else []
        program = launch_file.name.partition(".")[0]
        commands = {
            program: [str(meshflock), program, *own, "--", bundle],
            "ros": [*module, "meshflock_ros.field", bundle],
        }
    elif "id" in values:
        commands = {"uav": [*module, "meshflock_ros.join", *_options(values), "--", scenario, values["id"]]}
    else:
        commands = {"meshflock": [str(meshflock), "run", *_options(values), "--", scenario]}
    if values.get("rviz") == "true":
        rviz = _find("rviz2", "Install it, or leave rviz out: sudo apt install ros-jazzy-rviz2", variables)
        display = [
            "-d",
            str(config / "meshflock.rviz"),
            "--ros-args",
            "-p",
            f"use_sim_time:={'false' if bundle else 'true'}",
        ]
        commands["rviz"] = [*module, "meshflock_ros.beside", str(rviz), *display]
    # When `ros2 launch` is killed it leaves its processes running, and a closed terminal would end them abruptly.
    tied = "nohup", "setpriv", "--pdeathsig", "TERM"
    return [Process(name, [*tied, *command], variables) for name, command in commands.items()]


def _complete(file_name: str, given: Mapping[str, str]) -> dict[str, str]:
    launch = LAUNCHES[file_name]
    for name in given:
        if name not in launch.arguments:
            raise Refusal(f"{file_name} has no argument {name!r}. Choose from: {', '.join(launch.arguments)}.")
    values = {}
    for name in launch.arguments:
        description, default, choices = ARGUMENTS[name]
        value = given.get(name, default)
        if choices and value.lower() not in choices:
            raise Refusal(f"{name} cannot be {value!r}. Choose from: {', '.join(choices)}.")
        if name in launch.required and not (value or given.get("bundle")):
            other = "" if name == "bundle" else " Or give bundle:=... to run a deployed program."
            raise Refusal(f"{file_name} needs {name}:=... {description}{other}")
        values[name] = value.lower() if choices else value
    changed = {name for name, value in values.items() if value != ARGUMENTS[name].default}
    if "bundle" in changed and (simulated := sorted(changed - {*_DEPLOYED, "rviz"})):
        raise Refusal(
            f"{simulated[0]} is for a simulation, and a bundle holds its own scenario. Leave one of them out."
        )
    if "interface" in changed and "bundle" not in changed:
        raise Refusal("interface is for a deployed program. Give bundle:=... too.")
    return values


def _options(values: Mapping[str, str]) -> list[str]:
    options = [f"--set={key}={values[name]}" for name, key in _SCENARIO_KEYS.items() if values[name]]
    for name, value in values.items():
        option = f"--{name.replace('_', '-')}"
        if name in _NOT_OPTIONS or not value:
            continue
        if "true" not in ARGUMENTS[name].choices:
            options.append(f"{option}={value}")
        elif value == "true":
            options.append(option)
    return options


def _find(program: str, cure: str, environment: Mapping[str, str]) -> Path:
    if path := shutil.which(program, path=environment.get("PATH", "")):
        return Path(path)
    raise Refusal(f"{program} is not on the PATH. {cure}")
