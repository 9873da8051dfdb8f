"""Resolves what a scenario schedules: files that UAVs get, strikes and faults."""

import filecmp
import math
import reprlib
from pathlib import Path

from meshflock.core.errors import InputError
from meshflock.scenario.disk import readable_size
from meshflock.scenario.formation import Formation
from meshflock.scenario.keys import Keys, SettingError, blame, key_path
from meshflock.scenario.limits import (
    MAX_EVENT_S,
    MAX_FILE_BYTES,
    MAX_NAME_BYTES,
    MAX_SPREAD_BYTES,
    MAX_TIME_LIMIT_S,
    MAX_UAV_SECONDS,
)
from meshflock.scenario.scenario import Outage, SharedFile, Strike
from meshflock.scenario.settings import Settings

TIME_AFTER_LAST_EVENT_S = 3600.0
RESTART_S = 1.0


def shared_files(settings: Settings, formation: Formation, folder: Path) -> tuple[SharedFile, ...]:
    files: dict[tuple[str, int], SharedFile] = {}
    path_of: dict[str, Path] = {}
    for index, file in enumerate(settings.disseminate.files):
        keys = ("disseminate", "files", index)
        with blame(*keys, "path"):
            size = readable_size(folder / file.path, MAX_FILE_BYTES)
        path = (folder / file.path).resolve()
        name = file.path.name if file.name is None else file.name
        with blame(*keys, "name"):
            require_safe_name(name)
        first = path_of.setdefault(name, path)
        if first != path and not filecmp.cmp(first, path, shallow=False):
            raise SettingError(keys, f"{path} and {first} differ but are both called {name!r}. Give one a `name:`.")
        with blame(*keys, "holder"):
            row = int(formation.rows([file.holder])[0])
        if (name, row) in files:
            raise SettingError(keys, f"UAV {file.holder!r} already holds {name!r}. Remove one of the two entries.")
        files[name, row] = SharedFile(path, name, size, row, file.at_s)
    if (total := sum({file.name: file.size for file in files.values()}.values())) > MAX_SPREAD_BYTES:
        raise SettingError(
            ("disseminate", "files"),
            f"these have {total:,} bytes, and the limit is {MAX_SPREAD_BYTES:,}. Spread fewer.",
        )
    return tuple(files.values())


def require_safe_name(name: str) -> None:
    """Receivers write the file under this name, so it must not lead out of their folder."""
    is_component = name not in ("", ".", "..") and "/" not in name and "\\" not in name
    if not (is_component and name.isprintable() and len(name.encode()) <= MAX_NAME_BYTES):
        raise InputError(
            f"{reprlib.repr(name)} cannot name a file. "
            f"Give a `name:` of up to {MAX_NAME_BYTES} bytes of printable text, with no slash."
        )


def strikes(settings: Settings, formation: Formation) -> tuple[Strike, ...]:
    named_at: dict[str, Keys] = {}
    found, relays = [], settings.relay.ids if settings.relay else ()
    for index, damage in enumerate(settings.damage):
        rows = []
        for item, name in enumerate(damage.lost):
            keys = ("damage", index, "lost", item)
            if (first := named_at.setdefault(name, keys)) != keys:
                raise SettingError(keys, f"UAV {name!r} is destroyed twice (also at {key_path(first)}). List it once.")
            with blame(*keys):
                rows.append(len(formation) + relays.index(name) if name in relays else int(formation.rows([name])[0]))
        found.append(Strike(damage.at_s, tuple(rows)))
    return tuple(sorted(found, key=lambda strike: strike.at_s))


def outages(settings: Settings, formation: Formation) -> tuple[Outage, ...]:
    found = []
    for index, fault in enumerate(settings.faults):
        if bool(fault.uavs) == (fault.kind == "station_restart"):
            problem = (
                "the station's restart is of no UAV. Remove `uavs`" if fault.uavs else "no UAV is named. Give `uavs`"
            )
            raise SettingError(("faults", index), f"{problem}.")
        with blame("faults", index, "uavs"):
            rows = tuple(formation.rows(fault.uavs).tolist())
        for_s = fault.for_s or (RESTART_S if fault.kind.endswith("restart") else math.inf)
        found.append(Outage(fault.kind, fault.at_s, fault.at_s + for_s, rows))
    return tuple(found)


def time_limit(settings: Settings, route_ends_s: float, uavs: int) -> float:
    times: dict[Keys, float] = {("damage", k, "at_s"): damage.at_s for k, damage in enumerate(settings.damage)}
    times |= {("disseminate", "files", k, "at_s"): file.at_s for k, file in enumerate(settings.disseminate.files)}
    times |= {("faults", k, "at_s"): fault.at_s for k, fault in enumerate(settings.faults)}
    times[("stay_s",)] = settings.stay_s
    if route_ends_s > MAX_EVENT_S:
        raise SettingError(("swarm", "route"), f"the route takes over {MAX_EVENT_S:,} s. Shorten it or fly faster.")
    flown = times | {("swarm", "route"): min(route_ends_s, settings.time_limit_s or math.inf)}
    if flown[last := max(flown, key=flown.__getitem__)] * uavs > MAX_UAV_SECONDS:
        raise SettingError(
            last,
            f"{uavs:,} UAVs can be flown for {MAX_UAV_SECONDS // uavs:,} s, not {flown[last]:,.0f}. End sooner.",
        )
    if settings.time_limit_s is None:
        ends = [fault.at_s + (fault.for_s or 0.0) for fault in settings.faults]
        return min(max([route_ends_s, *ends, *times.values()]) + TIME_AFTER_LAST_EVENT_S, MAX_TIME_LIMIT_S)
    for keys, at_s in times.items():
        if at_s > settings.time_limit_s:
            raise SettingError(
                keys,
                f"{at_s:g} s is after the time limit of {settings.time_limit_s:g} s. "
                "Make it earlier or raise time_limit_s.",
            )
    return settings.time_limit_s
