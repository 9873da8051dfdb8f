"""The cases of a channel model."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from meshflock.conformance.probes import Answer, Fault, Probe, unchanged
from meshflock.core.arrays import Floats, Ints
from meshflock.radio.propagation import Links, Model, model_named

_PLACES = {
    "8 UAVs at many heights": np.random.default_rng(0).uniform((-200, -200, 5), (200, 200, 120), (8, 3)),
    "UAVs on the ground, stacked, on one spot and 100 km away": np.array(
        [(0, 0, 0), (30, 0, 0), (0, 0, 50), (0, 0, 50), (1e5, 0, 50)], np.float64
    ),
}


def _losses(model: Model, places: Floats, chosen: Ints | slice = slice(None)) -> Answer:
    senders, listeners = np.argwhere(~np.eye(len(places), dtype=np.bool_))[chosen].T.copy()
    links = Links(senders, listeners, places[senders], places[listeners], phase=17, seed=3)
    with unchanged(links=links, distances_m=links.distances_m):
        return model(links)


def _alone(model: Model, places: Floats) -> None:
    for link, loss in enumerate(_losses(model, places)):
        if not np.isclose(_losses(model, places, np.array([link]))[0], loss, rtol=1e-6, atol=1e-6):
            raise Fault("depends on the batch: a link's loss differs when it is alone. Judge each link by its entries")


def probes(name: str, parameters: dict[str, float]) -> Iterator[Probe]:
    model = model_named(name, parameters)
    for case, places in _PLACES.items():
        yield Probe(case, partial(_losses, model, places), partial(_alone, model, places))
