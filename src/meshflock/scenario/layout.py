"""What any of a user's files holds, in metres."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

import numpy as np

from meshflock.core.arrays import Floats
from meshflock.core.errors import InputError
from meshflock.scenario.airspace import ON_GROUND_M
from meshflock.scenario.contents import Contents, Place
from meshflock.scenario.formation import DEFAULT_RANGE_M, Formation
from meshflock.scenario.geodesy import Frame
from meshflock.scenario.limits import MAX_COORDINATE_M
from meshflock.scenario.load import read_scenario
from meshflock.scenario.placing import Placer, rows_named
from meshflock.scenario.readers import read_any, read_file
from meshflock.scenario.scenario import Scenario, Zones


@dataclass(frozen=True, eq=False)
class Layout:
    """What a file holds, in metres."""

    kind: str
    formation: Formation
    """Ids and positions in file order, before any take-off. It is empty for a file with no vehicles or devices."""
    ranges_m: Floats
    origin: Frame | None
    zones: Zones
    route: Floats
    """A height is NaN where the file gives none that can be used."""
    warnings: tuple[str, ...]
    resolved: Scenario | None


def read_layout(path: Path, range_m: float | None = None, fence: Path | None = None) -> Layout:
    if range_m is not None and not 0 < range_m <= MAX_COORDINATE_M:
        raise InputError(
            f"the range must be a positive number of metres, up to {MAX_COORDINATE_M:,.0f}, not {range_m}."
        )
    if isinstance(read := read_any(path), Contents):
        layout = _of_file(read, read_file(fence) if fence else None)
    elif fence:
        raise InputError(f"{path} is a scenario, which has its own fence. Name {fence} there, as `safety.fence`.")
    else:
        layout = _of_scenario(read_scenario(read))
    return layout if range_m is None else replace(layout, ranges_m=np.full(len(layout.formation), float(range_m)))


def _of_scenario(scenario: Scenario) -> Layout:
    route, origin = scenario.settings.swarm.route, Frame.at(scenario.origin) if scenario.origin else None
    waypoints = np.array(route.waypoints if route else ()).reshape(-1, 3)
    zones, warnings = scenario.drawn_zones, scenario.settings.warnings
    return Layout(
        "a scenario", scenario.formation, scenario.fleet.ranges_m, origin, zones, waypoints, warnings, scenario
    )


def _of_file(file: Contents, fence: Contents | None) -> Layout:
    if not (file.has_points or file.routes or file.areas or file.home):
        raise InputError(" ".join([f"{file.source} holds no positions, route or fence. Add some.", *file.not_flown]))
    placer = Placer([file, fence] if fence else [file])
    formation = placer.points(file) if file.has_points else Formation((), np.zeros((0, 3)), file.source)
    placer.require_above(
        list(file.marks.values()), formation.positions[: len(file.marks), 2], -ON_GROUND_M, "Correct it."
    )
    route, zones = np.zeros((0, 3)), Zones()
    if file.routes:
        route = placer.route(file)
        cure = "If it is meant as a height above home, save the mission so, or fly it level with `route.height_m`."
        placer.require_above(file.routes[0], route[:, 2], 0.0, cure)
    else:
        placer.warnings += file.not_flown
    if fence and not fence.areas:
        raise InputError(f"{fence.source} has no fence and no no-fly zone. Draw one, or leave out --fence.")
    if (fence or file).areas:
        from meshflock.scenario.areas import zones_in

        zones = zones_in(fence or file, placer, True, formation.positions[0, :2] if formation else np.zeros(2))
        if file.routes:
            placer.warnings += _trespasses(file.routes[0], route, zones)
    origin, ranges_m = placer.anchor and placer.frame, np.full(len(formation), DEFAULT_RANGE_M)
    return Layout(file.kind, formation, ranges_m, origin, zones, route, (*placer.warnings, *file.left_out), None)


def _trespasses(places: list[Place], route: Floats, zones: Zones) -> Iterator[str]:
    import shapely

    from meshflock.scenario.zones import trespassers

    outside, barred = trespassers(zones, route)
    for where, rows in ("outside the fence", outside), ("inside a no-fly zone", barred):
        if rows.any():
            yield f"{rows_named(list(compress(places, rows)))}: the route is {where} here."
    if zones.no_fly and len(route) > 1:
        legs = shapely.linestrings(np.stack([route[:-1, :2], route[1:, :2]], axis=1))
        crossing, _ = shapely.STRtree([shapely.Polygon(zone) for zone in zones.no_fly]).query(legs, "crosses")
        if ends := [places[leg + 1] for leg in crossing if not barred[leg : leg + 2].any()]:
            yield f"{rows_named(ends)}: the route crosses a no-fly zone on its way here."
