"""Picks the samples worth drawing from a run that has too many."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from meshflock.results.recording import Recording, Sample

# At 29 bytes each and with nothing to compress, these and Plotly still make a report of under 20 MB.
MAX_VEHICLE_SAMPLES = 300_000

Item = TypeVar("Item")


def drawn_samples(recording: Recording) -> list[Sample]:
    """The samples that a map of the whole swarm is drawn for."""
    return thinned(recording.samples, MAX_VEHICLE_SAMPLES // len(recording.scenario.vehicle_ids))


def thinned(samples: list[Sample], limit: int) -> list[Sample]:
    """At most `limit` samples: the ends, each change in losses, beliefs or clusters, and the rest evenly."""
    if len(samples) <= limit:
        return samples
    states = [(sample.alive.sum(), sample.believed_lost.sum(), sample.cluster.max()) for sample in samples]
    changes = evenly([k for k in range(1, len(states)) if states[k] != states[k - 1]], limit // 2)
    return [samples[k] for k in sorted({*changes, *evenly(range(len(samples)), limit - len(changes))})]


def evenly(items: Sequence[Item], limit: int) -> list[Item]:
    """At most `limit` of the items, from the first to the last."""
    return [items[round(k)] for k in np.linspace(0, len(items) - 1, min(limit, len(items)))]
