"""`python -m meshflock_ros.join`: one UAV's nodes, for a run that was started elsewhere with `--remote`."""

from pathlib import Path
from typing import Annotated

import typer

from meshflock.cli.common import Overrides, ScenarioSeed, errors_as_exit
from meshflock.scenario.load import load_scenario
from meshflock.sim.backend import Options, as_flown_by, backend_named
from meshflock.sim.lockstep import Batch
from meshflock_ros.assignment import Assignment
from meshflock_ros.domain import Domain, shared_token
from meshflock_ros.loopback import confined
from meshflock_ros.options import read_options


def join(
    scenario: Annotated[Path, typer.Argument(metavar="SCENARIO", help="The run's scenario file.")],
    uav: Annotated[str, typer.Argument(metavar="ID", help="One of the ids in the run's --remote.")],
    backend: Annotated[str, typer.Option(metavar="NAME", help="The run's.")] = "ros",
    seed: ScenarioSeed = None,
    overrides: Overrides = None,
) -> None:
    """Host one UAV until the run ends. The scenario, the seed and what is set must be the run's."""
    settings = read_options()
    flown = as_flown_by(backend_named(backend, Options(remote=(uav,))), load_scenario(scenario, seed, overrides or ()))
    row = int(flown.formation.rows([uav])[0])
    domain = Domain(settings.domain_id or 0, "", shared_token(flown), settings.network)
    with confined(settings.network):
        from meshflock_ros.hosting import host

    host(Assignment([Batch("uav", range(row, row + 1))], flown, None, domain, backend == "px4"), settings.timeout_s)


if __name__ == "__main__":
    with errors_as_exit():
        typer.run(join)
