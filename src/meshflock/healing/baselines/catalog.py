"""The baselines by name."""

from collections.abc import Callable
from functools import partial

import numpy as np

from meshflock.core.arrays import Floats
from meshflock.core.extras import require_training
from meshflock.core.graph import cluster_count
from meshflock.healing.baselines import reactive
from meshflock.healing.baselines.flight import Incident, Steer, straight_to

REACTIVE = {"hero": reactive.hero, "cen": reactive.cen, "sidr": reactive.sidr, "morphica": reactive.morphica}


def prepared(name: str, incident: Incident) -> Callable[[], Steer]:
    """Do what a baseline does before a strike, such as meta-learning. Calling the result plans for the incident."""
    if name in REACTIVE:
        return partial(REACTIVE[name], incident)
    require_training(f"the baseline {name!r}", "torch_geometric")
    if cluster_count(incident.starts, incident.range_m) <= 1:
        return partial(straight_to, incident.starts, incident.step_m)
    from meshflock.healing.baselines import trained

    corner, size = incident.box[0], np.ptp(incident.box, axis=0)
    train: Callable[[Floats, Floats, float], Floats] = trained.gcn_2017 if name == "gcn-2017" else trained.gdr_ts
    if name == "cr-mgc":
        survivors = min(len(incident.starts), trained.META_MOST_SURVIVORS)
        train = partial(trained.cr_mgc, start=trained.meta_start(survivors, tuple(size), incident.range_m))
    return lambda: straight_to(corner + train(incident.starts - corner, size, incident.range_m), incident.step_m)
