"""Validates written settings, and words pydantic's errors for someone who is editing YAML."""

import reprlib
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from meshflock.scenario.forms import IN_FILE, IN_PLACE
from meshflock.scenario.keys import SettingError

Model = TypeVar("Model", bound=BaseModel)

# Below these keys pydantic adds the name of the chosen form, which the user never wrote.
_UNIONS = (("swarm", "formation"), ("relay", "devices"))

_EXPECTED = {
    "float_parsing": "a plain number, such as 12.5",
    "float_type": "a number",
    "finite_number": "a finite number",
    "int_parsing": "a whole number",
    "int_type": "a whole number",
    "string_type": "a single name",
    "bool_parsing": "true or false",
    "bool_type": "true or false",
    "list_type": "a list, written as [a, b]",
    "path_type": "a file's path",
    "tuple_type": "a list, written as [a, b] or with `- ` before each item",
    "dict_type": "a section of `id: [x, y, z]` lines",
    "model_type": "a section of `key: value` lines",
}


def validate_as(model: type[Model], written: dict[str, Any]) -> Model:
    """Raises SettingError for the first wrong value."""
    try:
        return model.model_validate(written)
    except ValidationError as errors:
        error = errors.errors()[0]
    keys = tuple(key for key in error["loc"] if key not in (IN_FILE, IN_PLACE))
    if keys[:2] in _UNIONS:
        keys = keys[:2] + keys[3:]
    if keys[-1:] == ("[key]",):
        keys = keys[:-1]
    if error["type"] == "unknown_key":
        raise SettingError((*keys, error["ctx"]["key"]), f"unknown key. {error['ctx']['cure']}")
    raise SettingError(keys, _problem(error))


def _problem(error: ErrorDetails) -> str:
    kind, context = error["type"], error.get("ctx", {})
    if kind == "missing":
        return f"this {'value' if isinstance(error['loc'][-1], int) else 'key'} is missing. Add it."
    if kind in ("value_error", "form"):
        return error["msg"].removeprefix("Value error, ")
    if kind == "too_long":
        return f"this should have at most {context['max_length']:,} items. Remove the rest."
    if kind == "too_short":
        least = context["min_length"]
        return f"this needs at least {least} items. Add the rest." if least > 1 else "this is empty. Add an item."
    expected = _EXPECTED.get(kind) or error["msg"].removeprefix("Input should be ")
    found = "empty" if error["input"] in (None, "") else reprlib.repr(error["input"])
    return f"this should be {expected}, but it is {found}."
