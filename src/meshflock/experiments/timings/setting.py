"""What the parts of one run of the timings share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import numpy as np

from meshflock.core.draws import stream
from meshflock.experiments.timings.inputs import scenario_file, struck_swarm
from meshflock.experiments.timings.tap import Tapped
from meshflock.scenario.load import load_scenario

Size = TypeVar("Size")
_FILES, _FILE_BYTES = 4, 100_000
_ORIGIN = {"latitude_deg": 47.4, "longitude_deg": 8.5, "altitude_m": 490}


@dataclass
class Setting:
    folder: Path
    """For generated inputs and results."""
    large: bool
    seed: int
    _flown: dict[Path, Tapped] = field(default_factory=dict)

    def sizes(self, small: Size, *large: Size) -> Sequence[Size]:
        return (small, *large) if self.large else (small,)

    def key(self, part: str) -> int:
        """A seed that nothing is tuned or trained on."""
        return stream(self.seed, f"benchmark/{part}")

    def mission(self, uavs: int) -> Path:
        """A scenario file that spreads a few files over a lossy radio, through a strike."""
        positions, lost = struck_swarm(uavs, self.seed)
        holders, strike = np.flatnonzero(~lost)[:_FILES].tolist(), {"at_s": 10, "lost": np.flatnonzero(lost).tolist()}
        keys = {"seed": self.seed, "radio": {"loss": 0.05}, "damage": [strike], "origin": _ORIGIN}
        return scenario_file(self.folder / f"mission-{uavs}.yaml", positions, holders, _FILE_BYTES, **keys)

    def flown(self, scenario: Path) -> Tapped:
        if scenario not in self._flown:
            self._flown[scenario] = Tapped(load_scenario(scenario))
        return self._flown[scenario]
