"""How fast a loop would mix the devices' models, from the expected mixing matrix at each of its places."""

import math

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from meshflock.core.arrays import Floats
from meshflock.core.compiled import compiled
from meshflock.radio.learning_links import air_chance
from meshflock.relay.site import Site

MOST_CELLS = 32
_HORIZON_ROUNDS = 400
_PROBE_M = 1e-4
_PROBES = _PROBE_M * np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0)])


@compiled
def _weight(degree: float, other: float) -> float:
    """The Metropolis-Hastings weight, with the maximum rounded off as chance rounds it off in the degrees."""
    return 1 / (1 + (degree + other + math.sqrt((degree - other) ** 2 + 1)) / 2)


@compiled
def expected_mixing(heard: Floats, ground: Floats, sizes: Floats) -> Floats:
    """E[W] among cells of `sizes` devices, for each row of air link chances, with degrees taken at their means.

    Rows and columns are scaled by the root of the size, which keeps it symmetric.
    """
    places, cells = heard.shape
    matrices, roots = np.zeros((places, cells, cells)), np.sqrt(sizes)
    alone, relayed = np.zeros(cells), np.zeros(cells)
    for place in range(places):
        p, matrix = heard[place], matrices[place]
        for i in range(cells):
            alone[i] = relayed[i] = 0.0
            for j in range(cells):
                others = sizes[j] - (i == j)
                alone[i] += others * ground[i, j]
                relayed[i] += others * (ground[i, j] + (1 - ground[i, j]) * p[j])
        for i in range(cells):
            matrix[i, i] += 1
            for j in range(i):
                # Each degree is taken given that this pair is linked.
                g = ground[i, j]
                with_i, with_j = relayed[i] + (1 - g) * (1 - p[j]), relayed[j] + (1 - g) * (1 - p[i])
                weight = p[i] * p[j] * _weight(with_i, with_j)
                if g > 1e-6:
                    weight += g * p[i] * (1 - p[j]) * _weight(with_i, alone[j] + 1 - g)
                    weight += g * (1 - p[i]) * p[j] * _weight(alone[i] + 1 - g, with_j)
                    weight += g * (1 - p[i]) * (1 - p[j]) * _weight(alone[i] + 1 - g, alone[j] + 1 - g)
                matrix[i, j] = matrix[j, i] = weight * roots[i] * roots[j]
                matrix[i, i] -= weight * sizes[j]
                matrix[j, j] -= weight * sizes[i]
    return matrices


class Forecast:
    """Of the groups in reach. Past MOST_CELLS devices, those of a group that stand close together count as one cell."""

    def __init__(self, site: Site, linked: Floats) -> None:
        """`linked` is each pair's chance of a link without this relay."""
        self._site, links, rows = site, site.links, np.concatenate(site.reachable)
        group = np.repeat(np.arange(len(site.reachable)), [len(members) for members in site.reachable])
        cell = np.arange(len(rows))
        if len(rows) > MOST_CELLS:
            apart = links.distances[np.ix_(rows, rows)] + 1e9 * (group[:, None] != group)
            cell = fcluster(linkage(squareform(apart), "complete"), MOST_CELLS, "maxclust") - 1
        members = (cell == np.arange(cell.max() + 1)[:, None]).astype(float)
        self._sizes = members.sum(axis=1)
        self._centres = members @ links.devices[rows] / self._sizes[:, None]
        pairs = np.outer(self._sizes, self._sizes) - np.diag(self._sizes)
        self._ground = members @ linked[np.ix_(rows, rows)] @ members.T / np.maximum(pairs, 1)
        consensus = np.sqrt(self._sizes / len(rows))
        self._disagreement = np.eye(len(consensus)) - np.outer(consensus, consensus)

    def rate(self, loop: Floats) -> tuple[float, Floats]:
        """The mixing rate a round of a relay that is at these places in turn, and its slope east and north of each."""
        chance = air_chance(self._centres, self._site.above(loop) + _PROBES[:, None])
        matrices = expected_mixing(chance.reshape(-1, len(self._sizes)), self._ground, self._sizes)
        matrices = matrices.reshape(3, len(loop), *self._ground.shape)
        before = [self._disagreement]
        for matrix in matrices[0]:
            before.append(matrix @ before[-1])
        # The norm of many laps tends to the spectral radius, and unlike it stays smooth where two modes are as slow.
        squarings = max(math.ceil(math.log2(_HORIZON_ROUNDS / len(loop))), 1)
        powers, norms, rounds = [before.pop()], [], len(loop) << squarings
        for _ in range(squarings):
            norms.append(max(float(np.linalg.norm(powers[-1])), 1e-150))
            powers[-1] = powers[-1] / norms[-1]
            powers.append(powers[-1] @ powers[-1])
        last = powers.pop()
        norms.append(max(float(np.linalg.norm(last)), 1e-150))
        shrunk = sum(math.log(norm) * 2 ** (squarings - k) for k, norm in enumerate(norms))
        slope = last / norms[-1] ** 2
        for power, norm in zip(powers[::-1], norms[-2::-1], strict=True):
            slope = (slope @ power.T + power.T @ slope) / norm
        after = [slope]
        for matrix in matrices[0, :0:-1]:
            after.append(matrix @ after[-1])
        by_matrix = np.array(after[::-1]) @ np.array(before).swapaxes(1, 2)
        moved = np.einsum("dtij,tij->td", matrices[1:] - matrices[0], by_matrix) / _PROBE_M
        return -shrunk / rounds, -moved / rounds
