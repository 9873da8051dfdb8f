"""Turns a scenario file, or Settings made in Python, into a Scenario."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from meshflock.core import plugins
from meshflock.core.errors import InputError
from meshflock.scenario import airspace, events, generate
from meshflock.scenario.document import Document
from meshflock.scenario.fields import Section
from meshflock.scenario.fleet import Fleet
from meshflock.scenario.formation import DEFAULT_SEPARATION_M, Formation, link_margin
from meshflock.scenario.forms import Grid, Listed, Scattered
from meshflock.scenario.healers import require_planner
from meshflock.scenario.journey import Journey
from meshflock.scenario.keys import SettingError, blame
from meshflock.scenario.limits import MAX_DEVICES
from meshflock.scenario.overrides import overridden
from meshflock.scenario.radio_defaults import FREE_SPACE
from meshflock.scenario.readers import has_known_suffix, read_any
from meshflock.scenario.scenario import Scenario, Zones
from meshflock.scenario.sections.disseminate import File
from meshflock.scenario.sections.relay import Relay
from meshflock.scenario.settings import Settings
from meshflock.scenario.sources import DEVICES, FORMATION, Sources
from meshflock.scenario.validation import validate_as

SomeSection = TypeVar("SomeSection", bound=Section)


def load_scenario(path: Path | str, seed: int | None = None, overrides: Sequence[str] = ()) -> Scenario:
    """Read a scenario file and all that it names. Raises InputError for any bad input.

    `seed` replaces the file's, and so does each of `overrides`, such as `radio.loss=0.3`.
    """
    return read_scenario(_document(Path(path)), seed, overrides)


def _document(path: Path) -> Document:
    """A scenario may have any name, but not that of another kind of file."""
    if not isinstance(read := read_any(path) if has_known_suffix(path) else Document(path), Document):
        section, key = FORMATION if read.has_points else ("swarm", "route") if read.routes else ("safety", "fence")
        raise InputError(
            f"{path} is {read.kind}, not a scenario. "
            f"Write one with `meshflock init`, and name this file in it: `{section}: {{{key}: {path.name}}}`."
        )
    return read


def read_scenario(document: Document, seed: int | None = None, overrides: Sequence[str] = ()) -> Scenario:
    written, sources = overridden(document.content, overrides)
    written = written | ({} if seed is None else {"seed": seed})
    if written.get("name") is None:
        written["name"] = document.path.stem
    try:
        return resolve(validate_as(Settings, written), document.path.parent)
    except SettingError as error:
        if error.keys == ("seed",) and seed is not None:
            raise  # The file is not at fault.
        for keys, override in sources.items():
            if error.keys == keys or (error.keys == keys[: len(error.keys)] and not document.has(error.keys)):
                raise InputError(f"--set {override}: {error}") from None
        raise document.error(error.keys, error.problem) from None


def resolve(settings: Settings, folder: Path) -> Scenario:
    """Read the files that `settings` names, relative to `folder`, check every id and fill in every default.

    The result's own `settings` are complete: they resolve to the same Scenario from any folder.
    """
    _require_methods(settings)
    swarm, sources = settings.swarm, Sources(settings, folder)
    origin = sources.origin()
    formation = (
        sources.points(FORMATION) if isinstance(swarm.formation, Path) else _formation(settings, swarm.formation)
    )
    with blame("swarm", "formation" if swarm.separation_m is None else "separation_m"):
        separation_m = formation.separation(swarm.separation_m, swarm.position_error_m)
    takeoff_m = airspace.takeoff(formation, separation_m, swarm.takeoff_m)
    fleet = Fleet.of(settings, formation)
    centre = formation.positions.mean(axis=0) + np.array([0.0, 0.0, takeoff_m])
    route, drawn = sources.route(centre, takeoff_m + formation.positions[:, 2].min()), sources.zones(formation)
    journey = Journey.along(route, centre, float(fleet.speeds_m_s.min()), takeoff_m, swarm.settling_s or 0.0)
    floor_m, ceiling_m = airspace.height_band(settings, formation, separation_m, takeoff_m, journey.offsets[:, 2])
    zones = _zones(drawn, formation, journey, swarm.error_m)
    margin_m = _margin(settings, float(fleet.ranges_m.min()))
    devices = _devices(settings.relay, formation, sources) if settings.relay else None
    if devices:
        airspace.require_room_for_relays(settings, devices, separation_m, floor_m, takeoff_m)
    files = events.shared_files(settings, formation, folder)
    strikes = events.strikes(settings, formation)
    time_limit_s = events.time_limit(settings, journey.ends_s, len(formation))
    name = settings.name or "scenario"

    entries = (File(path=file.path, holder=formation.ids[file.row], name=file.name, at_s=file.at_s) for file in files)
    complete = _with(
        settings,
        name=name,
        time_limit_s=time_limit_s,
        origin=origin,
        px4=_with(settings.px4, origin=origin),
        swarm=_with(swarm, formation=_listed(formation), separation_m=separation_m, takeoff_m=takeoff_m, route=route),
        disseminate=_with(
            settings.disseminate, files=tuple(entries), weights=_weights(settings, "disseminate", folder)
        ),
        heal=_with(settings.heal, margin_m=margin_m, weights=_weights(settings, "heal", folder)),
        safety=_with(settings.safety, floor_m=floor_m, ceiling_m=ceiling_m, **drawn._asdict()),
        warnings=sources.warnings(),
        relay=_complete_relay(settings.relay, devices, folder) if settings.relay and devices else None,
    )
    return Scenario(
        settings=complete,
        name=name,
        formation=formation,
        devices=devices,
        files=files,
        strikes=strikes,
        outages=events.outages(settings, formation),
        fleet=fleet,
        journey=journey,
        zones=zones,
        separation_m=separation_m,
        margin_m=margin_m,
        takeoff_m=takeoff_m,
        floor_m=floor_m,
        ceiling_m=ceiling_m,
        time_limit_s=time_limit_s,
    )


def as_json(scenario: Scenario) -> dict[str, Any]:
    """The resolved scenario, which `Settings.model_validate` reads back. The order of its positions matters."""
    return scenario.settings.model_dump(mode="json")


def _require_methods(settings: Settings) -> None:
    with blame("disseminate", "method"):
        plugins.require("policies", settings.disseminate.method)
    with blame("heal", "method"):
        require_planner(settings.heal.method)
    if settings.relay:
        with blame("relay", "planner"):
            plugins.require("relay_planners", settings.relay.planner)
    if settings.radio.model != FREE_SPACE:
        with blame("radio", "model"):
            plugins.require("channel_models", settings.radio.model)


def _weights(settings: Settings, section: str, folder: Path) -> Path | None:
    written: Path | None = getattr(settings, section).weights
    if (path := written and (folder / written).resolve()) and not path.exists():
        raise SettingError((section, "weights"), f"there is no {path}. Check the path.")
    return path


def _zones(drawn: Zones, formation: Formation, journey: Journey, error_m: float) -> Zones:
    if drawn == Zones():
        return drawn
    from meshflock.scenario.zones import resolve_zones  # Most scenarios have none, and start sooner without Shapely.

    return resolve_zones(drawn, formation, journey.offsets, error_m)


def _margin(settings: Settings, range_m: float) -> float:
    with blame("heal", "margin_m"):
        margin_m = link_margin(range_m, settings.heal.margin_m)
    if margin_m + 2 * settings.swarm.error_m >= range_m:
        raise SettingError(
            ("radio", "range_m"),
            f"the margin and twice the position and tracking errors leave nothing of {range_m:g} m. Raise the range.",
        )
    return margin_m


@blame(*FORMATION)
def _formation(settings: Settings, written: Grid | Scattered | Listed) -> Formation:
    asked_m = settings.swarm.separation_m
    if isinstance(written, Grid):
        return generate.grid(*written.grid, written.spacing_m, written.height_m)
    if isinstance(written, Scattered):
        return generate.scattered(
            written.count,
            1000 * math.sqrt(written.count / written.density_per_km2),
            written.height_m,
            settings.radio.range_m,
            settings.seed if written.seed is None else written.seed,
            (DEFAULT_SEPARATION_M if asked_m is None else asked_m) + 2 * settings.swarm.position_error_m,
        )
    return _points(written)


def _devices(relay: Relay, formation: Formation, sources: Sources) -> Formation:
    for name in set(relay.ids) & set(formation.ids):
        raise SettingError(("relay", "id"), f"a UAV in {formation.source} is called {name!r} too. Set another id.")
    devices = sources.points(DEVICES) if isinstance(relay.devices, Path) else _points(relay.devices)
    if len(devices) > MAX_DEVICES:
        raise SettingError(
            DEVICES, f"there are {len(devices):,} devices, and the limit is {MAX_DEVICES:,}. List fewer."
        )
    return devices


def _complete_relay(relay: Relay, devices: Formation, folder: Path) -> Relay:
    task, data = (path and (folder / path).resolve() for path in (relay.task, relay.data))
    if task and not task.is_file():
        raise SettingError(("relay", "task"), f"there is no file {task}. Check the path.")
    if data and not data.is_dir():
        raise SettingError(("relay", "data"), f"there is no folder {data}. Give one with the four IDX files.")
    return _with(relay, devices=_listed(devices), task=task, data=data)


def _points(written: Listed) -> Formation:
    return Formation(tuple(written.positions), np.array(list(written.positions.values()), np.float64))


def _listed(formation: Formation) -> Listed:
    return Listed(positions=dict(zip(formation.ids, formation.positions.tolist(), strict=True)))


def _with(section: SomeSection, **changes: Any) -> SomeSection:
    return section.model_copy(update=changes)
