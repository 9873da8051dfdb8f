"""`meshflock bench relay`: its parts, and the one that judges the flight alone."""

from collections.abc import Callable, Sequence

import numpy as np

from meshflock.core import plugins
from meshflock.core.errors import require_among
from meshflock.core.progress import Progress, silent
from meshflock.experiments.relay.cases import OURS, PAPER, Cases
from meshflock.experiments.relay.figures import paper_figures
from meshflock.experiments.relay.layouts import like_the_paper
from meshflock.experiments.relay.rounds import field_accuracy, rounds_to_target
from meshflock.experiments.relay.speed import speed
from meshflock.experiments.statistics import mean, ratio
from meshflock.experiments.study import Study, Table
from meshflock.relay.mixing import mixing_rate
from meshflock.relay.threads import one_thread

_NO_MIXING = 1e-3
"""At a lower rate, 500 rounds do not even halve the disagreement."""


def mixing(cases: Cases, study: Study, progress: Progress) -> None:
    methods = {"eq. 18": PAPER, "tour": OURS._replace(scheme="dsgd")}
    added = plugins.added(
        "relay_planners", lambda name: cases.trial(like_the_paper(0), PAPER._replace(planner=name), 0)
    )
    methods |= {name: PAPER._replace(planner=name) for name in added}
    rates = np.zeros((len(methods), cases.layouts))
    for seed in range(cases.layouts):
        for row, method in enumerate(methods.values()):
            trial = cases.trial(like_the_paper(seed), method, seed)
            rates[row, seed] = mixing_rate(trial.site.links, trial.track, seed)
        progress("mixing rates", seed + 1, cases.layouts)
    mixes = rates[0] >= _NO_MIXING
    columns = "planner", "mean rate", "least rate", "layouts left unmixed", "mean where eq. 18 mixes", "times eq. 18"
    rows = [
        (
            name,
            mean(its),
            its.min(),
            int((its < _NO_MIXING).sum()),
            mean(its[mixes]),
            ratio(its[mixes], rates[0, mixes]),
        )
        for name, its in zip(methods, rates, strict=True)
    ]
    how = (
        f"-ln(second singular value of the product of {cases.rounds} sampled mixing matrices) a round, on "
        f"{cases.layouts} random layouts like the paper's. A rate under {_NO_MIXING} counts as unmixed."
    )
    study.tables.append(Table("Mixing rate from the flight alone", columns, [*rows], how))


PARTS: dict[str, Callable[[Cases, Study, Progress], None]] = {
    "paper": paper_figures,
    "mixing": mixing,
    "rounds": rounds_to_target,
    "field": field_accuracy,
    "speed": speed,
}


def relay_study(cases: Cases, parts: Sequence[str] | None = None, progress: Progress = silent) -> Study:
    """All parts unless some are named."""
    for name in parts or ():
        require_among("part", name, PARTS)
    study = Study("Relay learning")
    with one_thread():
        for name in dict.fromkeys(parts or PARTS):
            PARTS[name](cases, study, progress)
    return study
