"""Turns `meshflock_ros.launching` into the actions of ROS 2's `launch`."""

import atexit
import os
import sys
from pathlib import Path

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, Shutdown
from launch.events.process import ProcessExited
from launch.logging import get_logger

from meshflock_ros.launching import ARGUMENTS, LAUNCHES, Refusal, processes

_BAD_INPUT = 2
_GRACE_S = "600"
"""After Ctrl-C, for landing and for writing the results. `launch` would allow 5."""
_READ_BY_LAUNCH = {"emulate_tty", "launch-prefix", "launch-prefix-filter", "sigkill_timeout", "sigterm_timeout"}


def describe(launch_file: str) -> LaunchDescription:
    file = Path(launch_file)
    declarations = []
    for name in LAUNCHES[file.name].arguments:
        description, default, choices = ARGUMENTS[name]
        if choices:
            description += f" One of: {', '.join(choices)}."
        declarations.append(DeclareLaunchArgument(name, default_value=default, description=description))
    return LaunchDescription([*declarations, OpaqueFunction(function=_start, args=[file])])


def _start(context: LaunchContext, file: Path) -> list[Action]:
    known = context.launch_configurations
    # A launch file that includes this one has arguments of its own, which are no mistakes.
    names = known.keys() - _READ_BY_LAUNCH if "meshflock_bringup" in sys.argv else LAUNCHES[file.name].arguments
    try:
        main, *others = processes(file, {name: known[name] for name in names}, context.environment)
    except Refusal as refusal:
        get_logger("meshflock").error(str(refusal))
        return _end(_BAD_INPUT)
    return [
        ExecuteProcess(
            name=main.name,
            cmd=main.command,
            env=main.environment,
            output="both",
            sigterm_timeout=_GRACE_S,
            on_exit=_end_with,
        ),
        *(ExecuteProcess(name=name, cmd=command, env=variables, output="both") for name, command, variables in others),
    ]


def _end_with(exited: ProcessExited, context: LaunchContext) -> list[Action]:
    return _end(exited.returncode if exited.returncode >= 0 else 128 - exited.returncode)


def _end(status: int) -> list[Action]:
    if status:
        atexit.register(os._exit, status)  # `ros2 launch` exits 0 however its processes ended.
    return [Shutdown()]
