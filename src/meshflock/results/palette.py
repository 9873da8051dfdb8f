"""The colours that the report and the recording share."""

import numpy as np

from meshflock.core.arrays import Ints

CLUSTERS = ("#4cc9f0", "#ffb347", "#b794f6", "#6ee7a8", "#f78fc2", "#e9e26b", "#7f9cff", "#d4a373")
COLOURS = {
    "lost": "#ff5d6c",
    "relay": "#ffffff",
    "device": "#5eead4",
    "wall": "#c9b79c",
    "fence": "#8b9bb4",
    "target": "#e2e8f0",
}


def by_size(cluster: Ints) -> Ints:
    """Cluster numbers reordered from the largest down, so that the main body keeps its colour. -1 stays -1."""
    rank = np.argsort(np.argsort(-np.bincount(cluster[cluster >= 0]), kind="stable"))
    return np.append(rank, -1)[cluster]
