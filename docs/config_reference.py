"""Writes config.md from the schemas. Run it after changing one: python docs/config_reference.py"""

import json
from collections.abc import Iterator
from pathlib import Path

from pamacro.config.schema import Schema, branches, schema

INTRODUCTION = """\
# Config reference

<!-- Written by config_reference.py from workflow/schemas. Edit those, not this page. -->

A config is a YAML file that overlays these defaults. An unknown key is an error. A relative path starts at
the config file's folder, or at the working directory if the file is not there. One value may stand for a list
of one. [Your own data](your-data.md) has examples."""


def _kind(node: Schema) -> str:
    if "$ref" in node:
        name = node["$ref"].rpartition("/")[2]
        return f"[{name}](#{name})"
    if branches(node):
        return " or ".join(map(_kind, branches(node)))
    if "enum" in node:
        return ", ".join(f"`{choice}`" for choice in node["enum"])
    words = {"string": "path" if "format" in node else "text", "object": "mapping", "boolean": "true/false"}
    words["array"] = f"list of {_kind(node['items'])}" if "items" in node else "list"
    types = node["type"] if isinstance(node["type"], list) else [node["type"]]
    return " or ".join(words.get(name, name) for name in types if name != "null")


def _keys(node: Schema, prefix: str = "") -> Iterator[tuple[str, Schema, bool]]:
    """Every key below a node: its dotted name, its schema, and whether it is required."""
    for key, child in node.get("properties", {}).items():
        yield prefix + key, child, key in node.get("required", ())
        yield from _keys(child, f"{prefix}{key}.")
    for inner in (node.get("items"), *branches(node)):
        yield from _keys(inner, prefix) if inner else ()


def _section(title: str, description: str, keys: list[tuple[str, Schema, bool]]) -> str:
    lines = [f"## {title}", "", description, "", "| Key | Value | Default | Meaning |", "|---|---|---|---|"]
    for name, node, required in keys:
        default = node.get("default")
        shown = "" if default in (None, "", [], {}) else f"`{json.dumps(default).replace(chr(34), '')}`"
        meaning = node.get("description", "").replace("|", "\\|")
        lines.append(f"| `{name}` | {_kind(node)} | {'required' if required else shown} | {meaning} |")
    return "\n".join(lines)


def page() -> str:
    top = schema()["properties"]
    nested = sorted((key for key in top if "properties" in top[key]), key=lambda key: key != "data")
    plain = {"properties": {key: node for key, node in top.items() if key not in nested}}
    sections = [_section("Top level", "The outcomes, and what is fitted.", list(_keys(plain)))]
    sections += [_section(key, top[key]["description"], list(_keys(top[key], f"{key}."))) for key in nested]
    sections[2:2] = [
        _section(name, n["description"], list(_keys(n))) for name, n in schema()["$defs"].items()
    ]
    return "\n\n".join([INTRODUCTION, *sections]) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("config.md").write_text(page(), encoding="utf-8")
