"""A pydantic model as the kind of JSON schema that every strict endpoint takes."""

import json
from functools import cache
from typing import Any

from pydantic import BaseModel

_KEPT = ("type", "enum", "description")


def is_users_own(model: type[BaseModel] | None) -> bool:
    return hasattr(model, "wire_schema")


def wire_schema(model: type[BaseModel]) -> dict[str, Any]:
    """Returns the schema to send. Ours are strict. A user's own goes as it is, and is enforced on the reply."""
    return getattr(model, "wire_schema", None) or strict_schema(model)


@cache
def strict_schema(model: type[BaseModel]) -> dict[str, Any]:
    """Returns the schema with references inlined, every field required, and no defaults or bounds."""
    schema = model.model_json_schema()
    return _flatten(schema, schema.get("$defs", {}))


def _flatten(node: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    if "$ref" in node:
        node = definitions[node["$ref"].rpartition("/")[2]] | node
    flat = {key: node[key] for key in _KEPT if key in node}
    if "const" in node:
        flat["enum"] = [node["const"]]
    if "items" in node:
        flat["items"] = _flatten(node["items"], definitions)
    if "properties" in node:
        fields = {name: _flatten(field, definitions) for name, field in node["properties"].items()}
        flat |= {"properties": fields, "required": list(fields), "additionalProperties": False}
    if choices := node.get("anyOf") or node.get("oneOf"):
        flat["anyOf"] = [_flatten(choice, definitions) for choice in choices]
    return flat


def describe_schema(model: type[BaseModel]) -> str:
    """Returns the schema as text for a prompt. It says "json", which some endpoints require for json_object."""
    schema = json.dumps(wire_schema(model), separators=(",", ":"), ensure_ascii=False)
    return f"Reply with one json object and nothing else. It must fit this JSON schema, {model.__name__}:\n{schema}"
