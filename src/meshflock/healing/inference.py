"""The paper's damage inference (its Algorithm 1)."""

from meshflock.core.arrays import Bools, Ints


def closure(links: Ints, named: Bools, spoke: Bools) -> Bools:
    """The UAVs that are lost if silence is failure: those named missing, and every silent neighbour of a lost one.

    `links` are the pairs that were in range before the damage. The result is exact only if every survivor beside
    the damage got its report through, so a mission treats it as a list of suspects.
    """
    lost = named & ~spoke
    while (edge := lost[links[:, 0]] != lost[links[:, 1]]).any():
        beside = links[edge].ravel()
        silent = beside[~lost[beside] & ~spoke[beside]]
        if not len(silent):
            break
        lost[silent] = True
    return lost
