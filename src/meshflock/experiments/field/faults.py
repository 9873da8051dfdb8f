"""Many random missions of the deployed programs, and which of them fail."""

from collections.abc import Sequence

from meshflock.core.progress import Progress, silent
from meshflock.experiments.field.missions import Outcome, fly_field_mission
from meshflock.experiments.study import Cell, Study, Table

FAILED = "Failures"
_METHOD = (
    "The deployed nodes, with their keys, link and failsafes, in virtual time: 4 to 7 UAVs; up to 40% of datagrams "
    "lost, 20% repeated, each delayed by up to 0.2 s; clocks off by up to 0.15 s; up to half the swarm destroyed; up "
    "to three programs restarted, the station's among them; holds. A mission passes if every survivor gets every "
    "file intact, the survivors end as one network, the station knows who is gone, nothing arms before the "
    "start, all land when told, and at no tenth of a second does a vehicle break the separation, the fence, the "
    "ceiling or its speed."
)


def study_faults(missions: int = 1000, first_seed: int = 0, progress: Progress = silent) -> Study:
    outcomes = []
    for seed in range(first_seed, first_seed + missions):
        progress("Missions", seed - first_seed, missions)
        outcomes.append(fly_field_mission(seed))
    columns = ["start", "missions", "passed", "with a healing flight", "restarts", "simulated s", "least room, m"]
    groups = {
        start: [each for each in outcomes if each.from_ground == (start == "on the ground")]
        for start in ("in the air", "on the ground")
    }
    tables = [
        Table("Missions under faults", columns, [[start, *_sums(its)] for start, its in groups.items() if its], _METHOD)
    ]
    if failed := [(each.seed, each.failure) for each in outcomes if each.failure]:
        replay = "To replay one with its log: meshflock bench faults --missions 1 --seed SEED"
        tables.append(Table(FAILED, ["seed", "what happened"], [*failed], replay))
    return Study("The deployed programs under faults", tables)


def _sums(outcomes: Sequence[Outcome]) -> list[Cell]:
    counts = zip(*((not each.failure, each.healed, each.restarts, each.seconds) for each in outcomes), strict=True)
    return [len(outcomes), *map(sum, counts), min(each.closest_m for each in outcomes)]
