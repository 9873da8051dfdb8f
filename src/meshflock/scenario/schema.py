"""The JSON Schema of a scenario file, for editors. It is of draft 7, which they all know.

An editor gives YAML's values types, while the loader reads them all as text. So the schema takes an id that looks like
a number, and a number in quotes, as the loader does.
"""

from typing import Any

from meshflock.scenario.settings import Settings

Schema = dict[str, Any]

_TEXT: Schema = {"type": ["string", "number", "boolean"]}
_TRUTHS = [
    spell(word)
    for word in ["true", "false", "yes", "no", "on", "off", "y", "n", "t", "f"]
    for spell in (str, str.title, str.upper)
]
_AS_LOADED: dict[str, Schema] = {
    "string": _TEXT,
    "number": {"type": ["number", "string"], "pattern": r"^\s*[+-]?[0-9_.]+([eE][+-]?[0-9]+)?\s*$"},
    "integer": {"type": ["integer", "string"], "pattern": r"^\s*[+-]?[0-9_]+(\.0*)?\s*$"},
    "boolean": {"type": ["boolean", "string", "integer"], "enum": [True, False, *sorted(set(_TRUTHS)), 0, 1, "0", "1"]},
}
_RENAMED = {
    "ge": "minimum",
    "le": "maximum",
    "gt": "exclusiveMinimum",
    "lt": "exclusiveMaximum",
    "oneOf": "anyOf",
}


def scenario_schema() -> Schema:
    schema = _loosened(Settings.model_json_schema(ref_template="#/definitions/{model}"))
    definitions = {name: _loosened(each) for name, each in schema.pop("$defs").items()}
    for section, key in ("Swarm", "route"), ("Safety", "no_fly"):
        definitions[section]["properties"][key]["anyOf"].append({"type": "string", "description": "A file."})
    schema["properties"]["format"] = {"enum": [1, "1"], "default": 1, "description": "The version of this format."}
    about = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "meshflock scenario"}
    return about | schema | {"description": "One mission.", "definitions": definitions}


def _loosened(strict: Schema) -> Schema:
    schema = {_RENAMED.get(key, key): value for key, value in strict.items() if key not in ("title", "format")}
    if "prefixItems" in schema:  # Those of a tuple, which are all of one kind.
        schema["items"] = schema.pop("prefixItems")[0]
    for key in "items", "additionalProperties":
        if isinstance(schema.get(key), dict):
            schema[key] = _loosened(schema[key])
    if "anyOf" in schema:
        schema["anyOf"] = [_loosened(each) for each in schema["anyOf"]]
    if "properties" in schema:
        schema["properties"] = {key: _or_blank(_loosened(each)) for key, each in schema["properties"].items()}
    return schema if "enum" in schema else schema | _AS_LOADED.get(schema.get("type", ""), {})


def _or_blank(schema: Schema) -> Schema:
    """An empty section or list reads as absent."""
    if not (isinstance(schema.get("default"), dict) or schema.get("default") == []):
        return schema
    about = {key: schema.pop(key) for key in ["description"] if key in schema}
    del schema["default"]
    return about | {"anyOf": [schema, {"type": "null"}]}
