"""A ground device's machine: the program of its bundle, and its ROS node."""

from meshflock_bringup.description import describe


def generate_launch_description():
    return describe(__file__)
