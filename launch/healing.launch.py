"""The self-healing paper's scenario: half of the swarm is lost, and AdDiff-GT reconnects the rest."""

from meshflock_bringup.description import describe


def generate_launch_description():
    return describe(__file__)
