"""Parses JSON within the limits, with numbers left as typed, and words what is wrong with its shape."""

import json
from collections import Counter
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict

from meshflock.core.errors import InputError
from meshflock.scenario.formats.numbers import Stored
from meshflock.scenario.keys import SettingError
from meshflock.scenario.limits import MAX_DEPTH, MAX_JSON_VALUES
from meshflock.scenario.validation import validate_as


class Foreign(BaseModel):
    """The part that we read of an object in another program's file."""

    model_config = ConfigDict(allow_inf_nan=False)


Shape = TypeVar("Shape", bound=BaseModel)


def parse_json(text: str, path: Path) -> dict[str, Any]:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(keyed := dict(pairs)) < len(pairs):
            key = Counter(key for key, _ in pairs).most_common(1)[0][0]
            raise InputError(f"{path}: the key {key!r} is repeated in one object. Keep one of them.")
        return keyed

    if sum(map(text.count, ",[{")) > MAX_JSON_VALUES:
        raise InputError(f"{path} has more than {MAX_JSON_VALUES:,} values. Keep only what the mission needs.")
    too_deep = InputError(f"{path} is nested more than {MAX_DEPTH} deep. Check the brackets.")
    try:
        content = json.loads(text, parse_int=str, parse_float=Stored, parse_constant=str, object_pairs_hook=unique)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {error.lineno}, column {error.colno}: not valid JSON: {error.msg}. "
            "JSON allows no comments and no comma after a last item. Mend it, or save the file again."
        ) from None
    except RecursionError:
        raise too_deep from None
    if not isinstance(content, dict):
        raise InputError(f"{path} holds no JSON object. Give a QGroundControl plan or GeoJSON.")
    level: list[Any] = [content]
    for _ in range(MAX_DEPTH):
        inner = (each.values() if isinstance(each, dict) else each for each in level)
        level = [value for values in inner for value in values if isinstance(value, dict | list)]
    if level:
        raise too_deep
    return content


def shaped(model: type[Shape], content: Any, where: str) -> Shape:
    try:
        return validate_as(model, content)
    except SettingError as error:
        raise InputError(f"{where}, {error}" if error.keys else f"{where}: {error.problem}") from None
