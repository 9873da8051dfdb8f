"""Picks the samples worth drawing from a run that has too many."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TypeVar

import numpy as np

from meshflock.results.recording import Recording, Sample

# At 29 bytes each and with nothing to compress, these and Plotly still make a report of under 20 MB.
MAX_VEHICLE_SAMPLES = 300_000

Item = TypeVar("Item")


def drawn_samples(recording: Recording) -> Iterator[Sample]:
    """The samples that a map of the whole swarm is drawn for."""
    return thinned(recording.samples, MAX_VEHICLE_SAMPLES // len(recording.scenario.vehicle_ids))


def thinned(samples: Sequence[Sample], limit: int) -> Iterator[Sample]:
    """At most `limit` samples: the ends, each change in losses, beliefs or clusters, and the rest evenly."""
    if len(samples) <= limit:
        return iter(samples)
    states = ((sample.alive.sum(), sample.believed_lost.sum(), sample.cluster.max()) for sample in samples)
    changes = evenly([k for k, (before, now) in enumerate(pairwise(states), 1) if now != before], limit // 2)
    return (samples[k] for k in sorted({*changes, *evenly(range(len(samples)), limit - len(changes))}))


def evenly(items: Sequence[Item], limit: int) -> list[Item]:
    """At most `limit` of the items, from the first to the last."""
    return [items[round(k)] for k in np.linspace(0, len(items) - 1, min(limit, len(items)))]
