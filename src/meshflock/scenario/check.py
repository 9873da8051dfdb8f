"""Says what a scenario, formation or devices file holds, without flying it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from meshflock.core.graph import cluster_count, spanning_tree
from meshflock.scenario.crazyswarm import is_crazyswarm, read_crazyswarm
from meshflock.scenario.document import Document
from meshflock.scenario.formation import Formation
from meshflock.scenario.load import read_scenario
from meshflock.scenario.readers import is_yaml, read_formation
from meshflock.scenario.scenario import Scenario


@dataclass(frozen=True)
class Overview:
    """What a scenario adds to its formation."""

    name: str
    range_m: float
    clusters: int
    """More than one means that the swarm starts split."""
    files: int
    """A file with several holders counts once."""
    strikes: int
    devices: int


@dataclass(frozen=True)
class Checked:
    formation: Formation
    """Ids and positions in file order, before any take-off."""
    fence: tuple[tuple[float, float], ...] | None
    least_spacing_m: float | None
    """None for a single point."""
    connecting_range_m: float
    """The smallest range at which the points form one cluster."""
    scenario: Overview | None
    """None for a formation or devices file."""

    def as_json(self) -> dict[str, Any]:
        return {
            "positions": dict(zip(self.formation.ids, self.formation.positions.tolist(), strict=True)),
            "fence": None if self.fence is None else [list(corner) for corner in self.fence],
            "least_spacing_m": self.least_spacing_m,
            "connecting_range_m": self.connecting_range_m,
            "scenario": None if self.scenario is None else dict(vars(self.scenario)),
        }


def check(path: Path | str) -> Checked:
    """Read and validate the file. Raises InputError for anything wrong with it."""
    read = _read(Path(path))
    formation, scenario = (read.formation, read) if isinstance(read, Scenario) else (read, None)
    _, lengths = spanning_tree(formation.positions)
    return Checked(
        formation=formation,
        fence=scenario.settings.safety.fence if scenario else None,
        least_spacing_m=float(lengths.min()) if len(lengths) else None,
        connecting_range_m=float(lengths.max(initial=0.0)),
        scenario=_overview(scenario) if scenario else None,
    )


def _read(path: Path) -> Scenario | Formation:
    if not is_yaml(path):
        return read_formation(path)
    document = Document(path)
    return read_crazyswarm(document) if is_crazyswarm(document) else read_scenario(document)


def _overview(scenario: Scenario) -> Overview:
    range_m = scenario.settings.radio.range_m
    return Overview(
        name=scenario.name,
        range_m=range_m,
        clusters=cluster_count(scenario.formation.positions, scenario.fleet.ranges_m),
        files=len({file.name for file in scenario.files}),
        strikes=len(scenario.strikes),
        devices=len(scenario.devices.ids) if scenario.devices else 0,
    )
