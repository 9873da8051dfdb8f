"""The dissemination paper's scenario: the GNN spreads files among hovering UAVs."""

from meshflock_bringup.description import describe


def generate_launch_description():
    return describe(__file__)
