"""The station's machine: the program of its `bundle`, or else all of a simulation but the UAVs in `remote`."""

from meshflock_bringup.description import describe


def generate_launch_description():
    return describe(__file__)
