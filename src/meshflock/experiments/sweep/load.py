"""Turns a sweep file into a Sweep."""

import hashlib
import itertools
import json
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from meshflock.core.errors import InputError, did_you_mean
from meshflock.experiments.sweep.inputs import Inputs, with_paths
from meshflock.experiments.sweep.kinds.kind import KINDS, kind_named
from meshflock.experiments.sweep.limits import MAX_CASES, MAX_VARIANTS
from meshflock.experiments.sweep.settings import ALL, Group, SweepSettings, Written
from meshflock.experiments.sweep.sweep import Sweep, Value, Variant
from meshflock.scenario.document import Document
from meshflock.scenario.fields import Section
from meshflock.scenario.healers import BASELINES, require_planner
from meshflock.scenario.keys import Keys, SettingError, blame, key_path, parse_keys
from meshflock.scenario.overrides import with_value
from meshflock.scenario.validation import validate_as

_DIGEST_CHARACTERS = 10
_ONLY_METHOD = "default"


class _Change(NamedTuple):
    """A key that the sweep file sets."""

    keys: Keys
    value: Any
    place: Keys
    """Where in the sweep file."""


def load_sweep(path: Path | str) -> Sweep:
    """Read a sweep file and all that it names, and check each method at each point. Raises InputError."""
    document = Document(Path(path))
    try:
        return _Loader(document).sweep()
    except SettingError as error:
        raise document.error(error.keys, error.problem) from None


class _Loader:
    def __init__(self, document: Document) -> None:
        self._document, self._folder = document, document.path.parent
        if "swarm" in document.content:
            raise SettingError(("swarm",), "this is a scenario. Name it in a sweep file, as `scenario: FILE`.")
        self._settings = settings = validate_as(SweepSettings, document.content)
        kinds = [name for name in KINDS if name in document.content]
        if len(kinds) != 1 or (kinds == ["scenario"] and not settings.scenario):
            raise SettingError(tuple(kinds[-1:]), f"say what a case is with exactly one of: {', '.join(KINDS)}.")
        self._kind_name, self._kind, self._inputs = kinds[0], kind_named(kinds[0]), Inputs(self._folder)
        with blame("scenario"):
            self._scenario = Document(self._folder / settings.scenario) if settings.scenario else None
        self._base: Written = self._scenario.content if self._scenario else getattr(settings, kinds[0])
        self._shared_digests = []
        for index, path in enumerate(settings.inputs):
            with blame("inputs", index):
                self._shared_digests += self._inputs.add(self._folder / path)[1]

    def sweep(self) -> Sweep:
        settings, path = self._settings, self._document.path
        groups = settings.groups or {"": Group()}
        axes = [[_change(key, value, ("vary", key)) for value in values] for key, values in settings.vary.items()]
        fixed = {name: _changes(group.set, ("groups", name, "set")) for name, group in groups.items()}
        seeds = {name: group.seeds or settings.seeds for name, group in groups.items()}
        starts, first = [axis[0] for axis in axes], next(iter(groups))
        beside = [*starts, *itertools.chain(*fixed.values())]
        methods = dict(self._methods(beside)) or {self._own_method(beside, fixed[first] + starts, seeds[first][0]): []}
        _require_within_limits(math.prod(map(len, axes)) * len(methods), list(seeds.values()))
        reference = settings.reference or next(iter(methods))
        if reference not in methods:
            raise SettingError(("reference",), f"this is none of the methods. {did_you_mean(reference, methods)}")
        for index, metric in enumerate(settings.metrics):
            if metric not in self._kind.metrics:
                raise SettingError(("metrics", index), f"unknown metric. {did_you_mean(metric, self._kind.metrics)}")

        fixed_keys = list(dict.fromkeys(change.keys for changes in fixed.values() for change in changes))
        variants: dict[str, Variant] = {}
        for group, point, (method, chosen) in itertools.product(groups, itertools.product(*axes), methods.items()):
            changes = [*fixed[group], *point, *chosen]
            checked, facts = self._checked(changes, seeds[group][0])
            digest = hashlib.sha256(json.dumps([group, method, facts]).encode()).hexdigest()[:_DIGEST_CHARACTERS]
            if digest in variants:
                raise SettingError(("vary",), f"{_described(point)} repeats an earlier point. Keep one of the two.")
            values = tuple(_value(checked, change.keys, changes) for change in point)
            others = {key_path(keys): _value(checked, keys, changes) for keys in fixed_keys}
            variants[digest] = Variant(group, values, others, method, seeds[group], checked, digest)
        return Sweep(
            path=path,
            name=settings.name or path.stem,
            kind=self._kind_name,
            varied=[key_path(axis[0].keys) for axis in axes],
            methods=list(methods),
            reference=reference,
            metrics=settings.metrics,
            timeout_s=settings.timeout_s,
            variants=list(variants.values()),
            inputs=self._inputs,
            written=self._document.content | ({"scenario": self._base} if self._scenario else {}),
        )

    def _installed(self, others: Sequence[_Change]) -> Sequence[tuple[str, str]]:
        return self._kind.methods({str(change.keys[0]): True for change in others} | self._base)

    def _own_method(self, others: Sequence[_Change], first_case: list[_Change], seed: int) -> str:
        """Its name, if the cases have one method and all have the same."""
        choosers = [parse_keys(key) for key in {key for _, key in self._installed(others)}]
        if len(choosers) != 1 or any(change.keys == choosers[0][: len(change.keys)] for change in others):
            return _ONLY_METHOD
        return str(_value(self._checked(first_case, seed)[0], choosers[0], ()) or _ONLY_METHOD)

    def _methods(self, others: Sequence[_Change]) -> Iterator[tuple[str, list[_Change]]]:
        installed = self._installed(others)
        for label, written in self._settings.methods.items():
            place = ("methods", label)
            if written:
                yield label, _changes(written, place)
                continue
            found = [(name, key) for name, key in installed if label in (name, ALL)]
            if not found and label in BASELINES and self._scenario:
                with blame("methods"):
                    require_planner(label)
            if not found:
                cure = did_you_mean(label, dict(installed)) if installed else "The scenario has no stage to choose for."
                raise SettingError(("methods",), f"{label!r} is no installed method of these cases. {cure}")
            for name, key in found:
                if len(keys := [each for other, each in found if other == name]) > 1:
                    raise SettingError(("methods",), f"{name!r} fits {keys}. Write `{name}: {{{key}: {name}}}`.")
                yield name, [_change(key, name, ("methods",))]

    def _checked(self, changes: Sequence[_Change], seed: int) -> tuple[Section, Any]:
        """The settings with these changes, and all that decides their results."""
        written, digests = self._base, list(self._shared_digests)
        for index, change in enumerate(changes):
            with blame(*change.place):
                for earlier in changes[:index]:
                    if _is_within(earlier.keys, change.keys):
                        raise InputError(f"this overrules {key_path(earlier.place)}. Set each key in one place.")
                try:
                    written = with_value(written, change.keys, change.value)
                except InputError as error:
                    raise InputError(f"this key {error}") from None

        def gathered(keys: Keys, path: Path) -> Path:
            is_changed = any(_is_within(keys, change.keys) for change in changes)
            folder = self._scenario.path.parent if self._scenario and not is_changed else self._folder
            with blame(*keys):
                name, found = self._inputs.add(folder / path)
            digests.extend(found)
            return name

        try:
            settings = with_paths(validate_as(self._kind.model, written), gathered)
            self._kind.check(settings, seed, self._folder)
        except SettingError as error:
            raise self._placed(error, changes) from None
        return settings, [self._kind_name, settings.model_dump(mode="json", exclude_defaults=True), digests]

    def _placed(self, error: SettingError, changes: Sequence[_Change]) -> InputError:
        """Blames the line that set the key, in whichever file that is."""
        document, prefix = (self._scenario, ()) if self._scenario else (self._document, (self._kind_name,))
        is_written = document.has((*prefix, *error.keys))
        for change in reversed(changes):
            if _is_within(error.keys, change.keys) or (_is_within(change.keys, error.keys) and not is_written):
                return self._document.error(change.place, error.problem if error.keys == change.keys else str(error))
        context = f" That is with {_described(changes)}." if changes else ""
        return document.error((*prefix, *error.keys), error.problem + context)


def _change(key: str, value: Any, place: Keys) -> _Change:
    if not (keys := parse_keys(key)):
        raise SettingError(place, "this is no key. Write it like radio.loss or damage[0].at_s.")
    if keys == ("seed",):
        raise SettingError(place, "a sweep sets the seed itself. Use `seeds`.")
    return _Change(keys, value, place)


def _changes(written: Written, place: Keys) -> list[_Change]:
    return [_change(key, value, (*place, key)) for key, value in written.items()]


def _is_within(keys: Keys, section: Keys) -> bool:
    return keys[: len(section)] == section


def _require_within_limits(variants_a_group: int, seeds: Sequence[Sequence[int]]) -> None:
    for what, count, most in (
        ("points times methods", variants_a_group * len(seeds), MAX_VARIANTS),
        ("cases", variants_a_group * sum(map(len, seeds)), MAX_CASES),
    ):
        if count > most:
            raise SettingError((), f"this makes {count:,} {what}, and the limit is {most:,}. Split it into two sweeps.")


def _as_text(written: Any) -> str:
    if isinstance(written, dict):
        return f"{{{', '.join(f'{key}: {_as_text(value)}' for key, value in written.items())}}}"
    return f"[{', '.join(map(_as_text, written))}]" if isinstance(written, list) else str(written)


def _described(changes: Sequence[_Change]) -> str:
    return ", ".join(f"{key_path(change.keys)} = {_as_text(change.value)}" for change in changes)


def _value(settings: Section, keys: Keys, changes: Sequence[_Change]) -> Value:
    """A number as it was understood, and anything else as it was written."""
    value: Any = settings
    for key in keys:
        value = dict(value).get(key) if isinstance(value, Section | dict) else value[key] if value else None
    if isinstance(value, bool | int | float | str):
        return value
    return next((_as_text(change.value) for change in changes if change.keys == keys), None)
