"""The shape that a caller wants the answer in: a JSON Schema, or a pydantic model."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ValidationError, model_validator

from ..errors import UsageError

LARGEST_SCHEMA = 50_000
Shape = type[BaseModel] | dict[str, Any] | str | Path


class ListSource(BaseModel):
    at: str = ""  # the list's dotted path in the data
    select: str


class Data(BaseModel):
    """The model's reply. Each run has a subclass that knows its shape."""

    wire_schema: ClassVar[dict[str, Any]]
    problem_with: ClassVar[Callable[[Any], str]]

    missing: str = ""
    data: Any = None
    lists: list[ListSource] = []  # still to be filled from the run's tables, after which the data is checked
    tables: list[str] = []  # those that the lists were filled from

    @model_validator(mode="after")
    def _fits(self) -> Self:
        self.missing = self.missing.strip()
        if not (self.missing or self.lists) and (problem := type(self).problem_with(self.data)):
            raise ValueError(problem)
        return self


def model_of(shape: Shape | None) -> type[BaseModel] | None:
    return shape if isinstance(shape, type) and issubclass(shape, BaseModel) else None


def json_schema_of(shape: Shape) -> dict[str, Any]:
    """Returns the shape as a checked JSON Schema. A text or a path names a file. Raises UsageError."""
    if model := model_of(shape):
        schema = model.model_json_schema()
    else:
        schema = _read(Path(shape)) if isinstance(shape, str | Path) else shape
    if not isinstance(schema, dict) or not schema:
        raise UsageError("give a pydantic model, or a JSON Schema that is an object with at least one key")
    if len(json.dumps(schema)) > LARGEST_SCHEMA:
        raise UsageError(f"the limit is {LARGEST_SCHEMA:,} characters")
    _validator(schema)
    return schema


def _read(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            content = file.read(20 * LARGEST_SCHEMA + 1)
        if len(content) <= 20 * LARGEST_SCHEMA:
            return json.loads(content)
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}") from None
    except ValueError as error:
        raise UsageError(f"{path} is not valid JSON: {error}") from None
    raise UsageError(f"{path} is too large: the limit is {LARGEST_SCHEMA:,} characters")


def _validator(schema: dict[str, Any]) -> Any:
    from jsonschema import SchemaError, validators
    from referencing import Registry

    kind = validators.validator_for(schema)
    try:
        kind.check_schema(schema)
    except SchemaError as error:
        raise UsageError(f"at {error.json_path}: {error.message}") from None
    if not schema.keys() & kind.VALIDATORS.keys():
        raise UsageError('it has no keyword such as "type", so it looks like an example and not a JSON Schema')
    _rebased(schema, schema)
    # An empty registry, since the default one would fetch a reference from the network.
    return kind(schema, registry=Registry(), format_checker=kind.FORMAT_CHECKER)


def _rebased(node: Any, root: dict[str, Any]) -> Any:
    """Returns the schema as it reads inside the reply's wrapper."""
    if isinstance(node, list):
        return [_rebased(each, root) for each in node]
    if not isinstance(node, dict):
        return node
    copy = {key: _rebased(value, root) for key, value in node.items()}
    if isinstance(reference := node.get("$ref"), str):
        _check_reference(reference, root)
        hoisted = reference.startswith(("#/$defs/", "#/definitions/"))
        copy["$ref"] = reference if hoisted else f"#/properties/data/anyOf/0{reference[1:]}"
    return copy


def _check_reference(reference: str, root: dict[str, Any]) -> None:
    from referencing import Registry, Resource
    from referencing.exceptions import Unresolvable

    try:
        Registry().resolver_with_root(Resource.opaque(root)).lookup(reference)
    except Unresolvable:
        raise UsageError(f"the $ref {reference!r} does not lead to a place in this schema") from None


def reply_for(schema: dict[str, Any], model: type[BaseModel] | None = None) -> type[Data]:
    """Returns the reply class whose `data` has to fit the schema, and pass the validators of `model` if given."""
    from jsonschema.exceptions import best_match

    validator = _validator(schema)

    def problem_with(data: Any) -> str:
        if error := best_match(validator.iter_errors(data)):
            return f"data{error.json_path[1:]}: {error.message}"
        try:
            if model:
                model.model_validate_json(json.dumps(data))
        except ValidationError as errors:
            return "; ".join(f"{'.'.join(map(str, ['data', *each['loc']]))}: {each['msg']}" for each in errors.errors())
        return ""

    inner = {key: value for key, value in _rebased(schema, schema).items() if key not in ("$schema", "$id")}
    shared = {key: inner.pop(key) for key in ("$defs", "definitions") if key in inner}
    fields = {"missing": {"type": "string"}, "data": {"anyOf": [inner, {"type": "null"}]}}
    reply = type("Data", (Data,), {"__module__": __name__})
    reply.wire_schema = {"type": "object", "properties": fields, "required": list(fields), **shared}
    reply.problem_with = problem_with
    return reply


def taking_lists(reply: type[Data]) -> type[Data]:
    """Returns the reply with the field `lists`, for a run that has tables."""
    fields = {"at": {"type": "string"}, "select": {"type": "string"}}
    lists = {"type": "array", "items": {"type": "object", "properties": fields, "required": list(fields)}}
    properties = reply.wire_schema["properties"] | {"lists": lists}
    extended = type("Data", (reply,), {"__module__": __name__})
    extended.wire_schema = reply.wire_schema | {"properties": properties, "required": list(properties)}
    return extended
