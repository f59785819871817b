"""The config's schema, and the walks that check a config against it and complete it."""

import re
from collections.abc import Callable
from copy import deepcopy
from datetime import date
from functools import cache
from typing import Any

import yaml
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from pamacro.config.layout import WORKFLOW
from pamacro.errors import InputError, nearest
from pamacro.methods.registry import METHODS

Schema = dict[str, Any]
EXPONENT = re.compile(r"[-+]?[\d.]+[eE][-+]?\d+")  # YAML 1.1 reads 1e-6 as text


@cache
def schema() -> Schema:
    """The top-level keys and definitions of every schema file, merged, with the registry's methods."""
    merged: Schema = {"type": "object", "additionalProperties": False, "properties": {}, "$defs": {}}
    for file in sorted((WORKFLOW / "schemas").glob("*.schema.yaml")):
        part = yaml.safe_load(file.read_text(encoding="utf-8"))
        for section in ("properties", "$defs"):
            merged[section].update(part.get(section, {}))
    merged["properties"]["methods"] |= {"items": {"enum": list(METHODS)}, "default": list(METHODS)}
    return merged


def dereference(node: Schema) -> Schema:
    return {**schema()["$defs"][node["$ref"].rpartition("/")[2]], **node} if "$ref" in node else node


def branches(node: Schema) -> list[Schema]:
    return [dereference(branch) for branch in node.get("oneOf") or node.get("anyOf") or ()]


def _types(node: Schema) -> list[str]:
    kind = node.get("type", [])
    return [kind] if isinstance(kind, str) else kind


def _child(node: Schema, key: str) -> Schema | None:
    """The schema of a mapping's key, or None if the key is not allowed."""
    found = node.get("properties", {}).get(key, node.get("additionalProperties", True))
    return None if found is False else {} if found is True else dereference(found)


def expand(value: Any, node: Schema, place: str = "") -> Any:
    """Spell out shorthands, leave out empty keys, and refuse unknown ones."""
    if isinstance(value, dict):
        node = next((branch for branch in branches(node) if "properties" in branch), node)
    if isinstance(value, date):
        value = str(value)
    if _types(node) == ["array"] and not isinstance(value, list | tuple):
        value = [value]
    if "shorthand" in node and not isinstance(value, dict):
        value = {node["shorthand"]: value}
    if isinstance(value, list | tuple):
        return [expand(item, dereference(node.get("items", {})), place) for item in value]
    if not isinstance(value, dict):
        numeric = "number" in _types(node) and "string" not in _types(node)
        return float(value) if numeric and EXPONENT.fullmatch(str(value)) else value
    expanded = {}
    for key, item in value.items():
        if (child := _child(node, str(key))) is None:
            hint = nearest(str(key), node["properties"])
            raise InputError(f"config: unknown key '{place}{key}'.{hint}")
        if item is not None or "null" in _types(child):
            expanded[str(key)] = expand(item, child, f"{place}{key}.")
        elif key not in node.get("properties", {}):
            raise InputError(f"config: '{place}{key}' has no value.")
    return expanded


def validate(config: dict[str, Any]) -> None:
    if error := best_match(Draft202012Validator(schema()).iter_errors(config)):
        place = ".".join(part for part in error.absolute_path if isinstance(part, str))
        hint = nearest(str(error.instance), error.validator_value) if error.validator == "enum" else ""
        wanted = error.schema.get("description", "") if error.validator == "type" else ""
        raise InputError(f"config: '{place}': {error.message}.{hint} {wanted}".strip())


def complete(value: Any, node: Schema, locate: Callable[[str], str]) -> Any:
    """Fill in the defaults of a valid config, and pass its paths through `locate`."""
    for branch in branches(node):
        if Draft202012Validator({"$defs": schema()["$defs"], **branch}).is_valid(value):
            node = {**node, **branch}
            break
    if isinstance(value, list):
        return [complete(item, dereference(node.get("items", {})), locate) for item in value]
    if not isinstance(value, dict):
        return locate(value) if isinstance(value, str) and node.get("format") == "path" else value
    defaults = {}
    for key in [key for key in node.get("properties", {}) if key not in value]:
        child = dereference(node["properties"][key])
        if "default" in child:
            defaults[key] = deepcopy(child["default"])
        elif "properties" in child and "required" not in child:
            defaults[key] = {}
    return {key: complete(item, _child(node, key) or {}, locate) for key, item in (value | defaults).items()}
