"""The station's machine: all of a mission but the UAVs in `remote`, which it waits for."""

from meshflock_bringup.description import describe


def generate_launch_description():
    return describe(__file__)
