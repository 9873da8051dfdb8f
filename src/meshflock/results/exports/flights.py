"""Reads the vehicles' tracks from a results folder, or from the JSON of `meshflock heal` or `meshflock relay`."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from meshflock.core.arrays import Floats
from meshflock.core.errors import InputError
from meshflock.core.motion import lengths
from meshflock.results.summary import Summary
from meshflock.results.tracks import read_tracks
from meshflock.scenario.contents import Place
from meshflock.scenario.disk import read_text, readable_size
from meshflock.scenario.fields import Id, Point
from meshflock.scenario.fleet import Fleet
from meshflock.scenario.formation import Formation
from meshflock.scenario.formats.json_text import Foreign, parse_json, shaped
from meshflock.scenario.forms import Listed
from meshflock.scenario.geodesy import EARTH_RADIUS_M, Frame
from meshflock.scenario.layout import read_layout
from meshflock.scenario.limits import MAX_FILE_BYTES
from meshflock.scenario.placing import Placer
from meshflock.scenario.readers import read_file
from meshflock.scenario.scenario import Zones
from meshflock.scenario.settings import Settings


@dataclass(frozen=True, eq=False)
class Flights:
    source: str
    tracks: dict[str, Floats]
    """By id, rows of t, x, y and z. Between them a vehicle flies straight."""
    origin: Frame | None = None
    zones: Zones = field(default_factory=Zones)
    ranges_m: dict[str, float] = field(default_factory=dict)
    """The UAVs' own, where the source has them."""
    relay_from_s: dict[str, float] = field(default_factory=dict)
    destroyed: frozenset[str] = frozenset()
    warnings: tuple[str, ...] = ()

    @property
    def frame(self) -> Frame:
        if self.origin is None:
            raise InputError(
                f"{self.source} does not say where on Earth it is. Pass --origin LAT,LON,ALT, or --origin FILE.plan."
            )
        return self.origin

    @property
    def ends_s(self) -> float:
        return max(float(track[-1, 0]) for track in self.tracks.values())


class _Healing(Foreign):
    targets: dict[Id, Point]
    steps: int
    reason: str | None = None


class _Learning(Foreign):
    track: list[Point]
    tracks: list[list[Point]] = []  # noqa: RUF012


def read_flights(
    source: Path, formation: Path | None = None, origin: Place | None = None, speed_m_s: float | None = None
) -> Flights:
    """`formation` is the file that `heal` or `relay` was given. `origin` replaces that of the source.

    Without `speed_m_s`, all of a healing's UAVs fly as fast as the furthest must, and a relay's round takes a second.
    """
    if speed_m_s is not None and not 0 < speed_m_s <= 1000:
        raise InputError(f"the speed must be above 0 and at most 1,000 m/s, not {speed_m_s}.")
    if not source.is_dir():
        return _of_json(source, formation, origin, speed_m_s)
    if formation or speed_m_s:
        raise InputError(f"{source} holds a run, which has its own formation and speeds. Leave out those options.")
    flights = _of_run(source)
    return replace(flights, origin=Frame(*origin[1:4])) if origin else flights


def standing(path: Path) -> Flights:
    """The UAVs of a formation or a scenario, at their starts."""
    layout = read_layout(path)
    if not layout.formation:
        raise InputError(f"{path} has no vehicles. Give a formation, a scenario, a results folder or heal's JSON.")
    ids, timed = layout.formation.ids, np.insert(layout.formation.positions, 0, 0.0, axis=1)
    ranges_m = dict(zip(ids, layout.ranges_m.tolist(), strict=True)) if layout.resolved else {}
    tracks = dict(zip(ids, timed[:, None], strict=True))
    return Flights(str(path), tracks, layout.origin, ranges_m=ranges_m, warnings=layout.warnings)


def is_result(path: Path) -> bool:
    is_json = path.suffix.lower() == ".json"
    return path.is_dir() or (is_json and not {"targets", "track"}.isdisjoint(parse_json(read_text(path), path)))


def _of_run(folder: Path) -> Flights:
    readable_size(path := folder / "summary.json", MAX_FILE_BYTES)
    try:
        summary = Summary.model_validate_json(path.read_bytes())
        settings = Settings.model_validate(summary.scenario)
    except ValidationError:
        raise InputError(f"{path} is damaged, or is from a newer meshflock. Run the mission again.") from None
    if not isinstance(listed := settings.swarm.formation, Listed):
        raise InputError(f"{path} lists no positions. Run the mission again.")
    formation = Formation(tuple(listed.positions), np.array(list(listed.positions.values())))
    return Flights(
        str(folder),
        read_tracks(folder / "tracks.csv", [*formation.ids, *(settings.relay.ids if settings.relay else ())]),
        Frame.at(settings.px4.origin) if settings.px4.origin else None,
        Zones._make((settings.safety.fence, settings.safety.no_fly)),
        dict(zip(formation.ids, Fleet.of(settings, formation).ranges_m.tolist(), strict=True)),
        {str(relay.id): relay.from_s for relay in summary.relay.relays} if summary.relay else {},
        frozenset(map(str, summary.heal.destroyed)),
        tuple(f"{folder} is of a run that missed its goal: {reason}" for reason in summary.reasons),
    )


def _of_json(path: Path, formation: Path | None, origin: Place | None, speed_m_s: float | None) -> Flights:
    content: dict[str, Any] = parse_json(read_text(path), path)
    starts, frame, (stretch, rise_m) = _starts(formation, origin)
    warnings: tuple[str, ...] = ()
    if "targets" in content:
        healing = shaped(_Healing, content, str(path))
        if starts is None:
            raise InputError(f"{path} says where the UAVs fly, but not where they start. Pass --formation FILE.")
        tracks = _legs(healing, starts, speed_m_s)
        warnings = (f"{path} is of a healing that missed its goal: {healing.reason}",) if healing.reason else ()
    elif "track" in content:
        learning = shaped(_Learning, content, str(path))
        tours = [_timed(np.array(tour), speed_m_s) for tour in learning.tracks or [learning.track] if tour]
        tracks = {"relay" if len(tours) == 1 else f"relay-{k}": tour for k, tour in enumerate(tours, 1)}
    else:
        raise InputError(f"{path} has neither `targets` nor `track`. Give a results folder, or heal's or relay's JSON.")
    if not tracks:
        raise InputError(f"no vehicle flies in {path}, so there is nothing to export.")
    raised = {
        name: track * [1.0, stretch, stretch, 1.0] + np.array([0, 0, 0, rise_m]) for name, track in tracks.items()
    }
    return Flights(str(path), raised, frame, warnings=warnings)


def _starts(formation: Path | None, origin: Place | None) -> tuple[Formation | None, Frame | None, tuple[float, float]]:
    """The points as `heal` and `relay` read them, the frame, and the stretch and rise that put them in it."""
    contents = read_file(formation) if formation else None
    if contents is None or not contents.marks:
        placer = Placer([contents] if contents else [], origin)
        return placer.points(contents) if contents else None, placer.frame if placer.anchor else None, (1.0, 0.0)
    # Degrees fix the place, so only the ground's altitude is taken from the origin.
    alone = Placer([contents])
    starts, ground = alone.points(contents), origin and Place(origin.where, *alone.frame[:2], origin.height_m)
    placer = Placer([contents], ground, for_flight=True)
    rise_m = float(placer.points(contents).positions[0, 2] - starts.positions[0, 2])
    stretch = (EARTH_RADIUS_M + placer.frame.altitude_m) / (EARTH_RADIUS_M + alone.frame.altitude_m)
    return starts, placer.frame, (stretch, rise_m)


def _legs(healing: _Healing, starts: Formation, speed_m_s: float | None) -> dict[str, Floats]:
    begins, ends = starts.positions[starts.rows(healing.targets)], np.reshape(list(healing.targets.values()), (-1, 3))
    flown_m = lengths(ends - begins)
    times_s = flown_m / (speed_m_s or flown_m.max(initial=0.0) / max(healing.steps, 1) or 1.0)
    legs = zip(healing.targets, begins, ends, times_s, strict=True)
    return {name: np.array([(0.0, *begin), (time_s, *end)]) for name, begin, end, time_s in legs}


def _timed(tour: Floats, speed_m_s: float | None) -> Floats:
    """A round lasts as long as the longest step takes."""
    round_s = lengths(np.diff(tour, axis=0)).max(initial=0.0) / speed_m_s if speed_m_s else 1.0
    return np.column_stack([round_s * np.arange(len(tour)), tour])
