"""Reads YAML with every value left as text, so that `007` and `no` stay as typed, and remembers each key's line."""

from pathlib import Path
from typing import Any

import yaml

from meshflock.core.errors import InputError
from meshflock.scenario.disk import read_text
from meshflock.scenario.keys import Keys, key_path
from meshflock.scenario.limits import MAX_DEPTH, MAX_YAML_VALUES

NULLS = {"", "~", "null", "Null", "NULL"}


class Document:
    """A YAML file's `content`: dicts, lists, text, and None for a key with no value.

    It is built from the parser's events because the limits must hold before a deep or huge tree exists.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lines: dict[Keys, int] = {(): 1}
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._values = 0
        text = read_text(path)
        self._events = yaml.parse(text, Loader=yaml.CBaseLoader)
        try:
            self.content = self._mapping_at_top()
        except yaml.MarkedYAMLError as error:
            marks = [mark.line + 1 for mark in (error.problem_mark, error.context_mark) if mark]
            context = f" {error.context} from line {marks[-1]}" if error.context else ""
            raise InputError(
                f"{path}, line {marks[0]}: not valid YAML: {error.problem}{context}. "
                "Check the brackets, quotes and indentation (plain spaces, not tabs or no-break spaces)."
            ) from None
        except yaml.reader.ReaderError as error:
            line = text.encode().count(b"\n", 0, error.position) + 1
            raise InputError(f"{path}, line {line}: YAML allows no control characters. Delete it.") from None

    def has(self, keys: Keys) -> bool:
        return keys in self._lines

    def place(self, keys: Keys) -> str:
        """The file, line and key path. A key that is absent gets the line of the section that should hold it."""
        line = next(self._lines[keys[:depth]] for depth in range(len(keys), -1, -1) if keys[:depth] in self._lines)
        return f"{self.path}, line {line}, {key_path(keys)}".removesuffix(", ")

    def error(self, keys: Keys, problem: str) -> InputError:
        return InputError(f"{self.place(keys)}: {problem}")

    def _mapping_at_top(self) -> dict[str, Any]:
        content = None
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                if content is not None:
                    raise InputError(f"{self.path}, line {_line(event)}: a second YAML document starts. Keep one.")
                content = self._value(event, ())
        if not isinstance(content, dict):
            raise InputError(f"{self.path} has no keys. It should hold lines of the form `key: value`.")
        return content

    def _value(self, event: Any, keys: Keys) -> Any:
        self._lines.setdefault(keys, _line(event))
        if len(keys) > MAX_DEPTH:
            raise self.error(keys[:1], f"this is nested more than {MAX_DEPTH} deep. Check the brackets.")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self.error(keys, f"*{event.anchor} refers to nothing. Define &{event.anchor} above it.")
            value, size = self._anchors[event.anchor]
            self._count(size, keys)
            return value
        before = self._values
        self._count(1, keys)
        if isinstance(event, yaml.MappingStartEvent):
            value = self._mapping(keys)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = []
            while not isinstance(item := next(self._events), yaml.SequenceEndEvent):
                value.append(self._value(item, (*keys, len(value))))
        else:
            in_list = bool(keys) and isinstance(keys[-1], int)
            value = None if event.value in NULLS and not event.style and not in_list else event.value
        if event.anchor:
            self._anchors[event.anchor] = value, self._values - before
        return value

    def _mapping(self, keys: Keys) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                raise InputError(f"{self.path}, line {_line(event)}: a key must be plain text. Check the brackets.")
            inner = (*keys, event.value)
            first_line, self._lines[inner] = self._lines.get(inner), _line(event)
            if event.value in mapping:
                raise self.error(inner, f"this key is repeated (first at line {first_line}). Keep one of them.")
            mapping[event.value] = self._value(next(self._events), inner)
        merged = mapping.pop("<<", [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                raise self.error((*keys, "<<"), "only sections of keys can be merged. Give an alias of one.")
            mapping.update({key: value for key, value in defaults.items() if key not in mapping})
        return mapping

    def _count(self, values: int, keys: Keys) -> None:
        self._values += values
        if self._values > MAX_YAML_VALUES:
            raise self.error(
                keys, f"the file has more than {MAX_YAML_VALUES:,} values, with aliases expanded. Make it smaller."
            )


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
