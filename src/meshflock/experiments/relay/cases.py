"""What the relay benchmarks run on. Seeds count from 0; our constants were tuned on seeds from 1,000 up."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from meshflock.core.errors import InputError
from meshflock.experiments.relay.layouts import Layout, like_the_paper, villages
from meshflock.relay.api import require_layout
from meshflock.relay.data import ImageSet, digits, read_images
from meshflock.relay.trial import Method, Trial
from meshflock.scenario.readers import read_formation
from meshflock.scenario.relay_defaults import PLANNER, SPEED

PAPER, OURS, CONNECTED = Method("paper", "dsgd"), Method(PLANNER, "corrected"), Method(PLANNER, "connected")
FIELD_SPEED = 50.0


def _read(path: Path | None, walls: Sequence[Sequence[float]]) -> Layout | None:
    if path is None:
        return None
    layout = Layout(read_formation(path), walls)
    require_layout(*layout)
    return layout


@dataclass(frozen=True)
class Cases:
    images: ImageSet
    source: str
    """Of the images, in words."""
    near: Layout | None
    """None for a new layout with each seed; likewise `far`."""
    far: Layout | None
    seeds: int
    layouts: int
    rounds: int
    crowd: int

    @classmethod
    def of(
        cls,
        data: Path | None,
        devices: Path | None,
        walls: Sequence[Sequence[float]],
        field: Path | None,
        *counts: int,
    ) -> "Cases":
        """Raises InputError for a folder or a layout that cannot be used."""
        if walls and not devices:
            raise InputError("walls belong to a layout. Give --devices too, or leave --wall out.")
        images, source = (read_images(data), data.resolve().name) if data else (digits(), "the built-in digits")
        return cls(images, source, _read(devices, walls), _read(field, ()), *counts)

    def layout(self, seed: int, far: bool = False) -> Layout:
        return (self.far or villages(seed)) if far else (self.near or like_the_paper(seed))

    def trial(self, layout: Layout, method: Method, seed: int, far: bool = False) -> Trial:
        return Trial(layout.devices.positions, layout.walls, method, self.rounds, seed, FIELD_SPEED if far else SPEED)

    def setting(self, far: bool = False) -> str:
        given = self.far if far else self.near
        where = Path(given.devices.source).name if given else "a new layout with each seed"
        return (
            f"{self.rounds} rounds on {where}, seeds 0 to {self.seeds - 1}, ten images a device from {self.source}, "
            f"scored on {len(self.images.test.targets):,} test images. In brackets, 95% intervals."
        )
