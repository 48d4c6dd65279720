"""Parses a model's reply. Its syntax is repaired, and its content is never guessed."""

import json
import re
from typing import Any, TypeVar, get_origin

import json_repair
from pydantic import BaseModel, ValidationError

from ...core.text import one_line, shorten

T = TypeVar("T", bound=BaseModel)

CUT_OFF = "it was cut off before its end, so it must be shorter"
_THOUGHT_START = re.compile(r"<(?:think|thinking|thought)>", re.IGNORECASE)
_THOUGHT_END = re.compile(r"</(?:think|thinking|thought)>", re.IGNORECASE)
# Some chat templates put the opening tag in the prompt. A line break tells the tag from one in a JSON string.
_LONE_THOUGHT_END = re.compile(r"\n</think>|</think>\n")
_FENCE = re.compile(r"\A```\w*|```\Z")
_VALUE_START = re.compile(r"""(?:\[\s*)?\{(?=\s*(?:["'“}/#]|\w+\s*:))|\A\[""")
_STRING_OR_BRACKET = re.compile(r"""\"(?:[^"\\]|\\.)*"?|(?<![\w'])'(?:[^'\\\n]|\\.)*'|[{}\[\]]""", re.DOTALL)


class BadReply(Exception):
    """The message tells the model what was wrong."""


def read_prose(text: str) -> str:
    text = text.strip()
    opened = _THOUGHT_START.match(text)
    if end := (_THOUGHT_END if opened else _LONE_THOUGHT_END).search(text):
        text = text[end.end() :].strip()
    elif opened:
        raise BadReply(CUT_OFF)
    if not text:
        raise BadReply("it was empty")
    return text


def read_object(text: str, schema: type[T]) -> T:
    """Returns the last object in `text` that has the schema's fields, since a draft comes before the answer."""
    text = _FENCE.sub("", read_prose(text)).strip()
    for span in reversed(_spans(text)):
        if (fields := _fields(_load(span), schema, whole=span == text)) is not None:
            return _validate(fields, schema)
    raise BadReply(f"it held no JSON object with the fields {', '.join(schema.model_fields)}")


def _spans(text: str) -> list[str]:
    """Returns each outermost JSON value. json_repair would close a cut-off one, and so yield half an action."""
    spans, position = [], 0
    while start := _VALUE_START.search(text, position):
        position = _end_of(text, start.start())
        spans.append(text[start.start() : position])
    return spans


def _end_of(text: str, start: int) -> int:
    depth = 0
    for token in _STRING_OR_BRACKET.finditer(text, start):
        depth += (token[0] in ("{", "[")) - (token[0] in ("}", "]"))
        if depth == 0:
            return token.end()
    raise BadReply(f"{CUT_OFF}, or a quote or bracket in it was left open")


def _load(span: str) -> Any:
    try:
        try:
            return json.loads(span, strict=False, parse_constant=_refuse_constant)
        except json.JSONDecodeError:
            return json_repair.loads(span, skip_json_loads=True)
    except (ValueError, RecursionError):
        raise BadReply("it was not valid JSON") from None


def _refuse_constant(name: str) -> None:
    raise BadReply(f"{name} is not a number")


def _fields(value: Any, schema: type[BaseModel], whole: bool) -> dict[str, Any] | None:
    """Returns the schema's fields, unwrapping `{"Plan": {...}}` and `[{...}]`. A bare list fills the only list."""
    if isinstance(value, dict) and value.keys() & schema.model_fields.keys():
        return value
    if isinstance(value, dict | list) and len(value) == 1:
        inner = next(iter(value.values() if isinstance(value, dict) else value))
        if isinstance(inner, dict) and inner.keys() & schema.model_fields.keys():
            return inner
    lists = [name for name, field in schema.model_fields.items() if get_origin(field.annotation) is list]
    return {lists[0]: value} if whole and isinstance(value, list) and len(lists) == 1 else None


def _validate(fields: dict[str, Any], schema: type[T]) -> T:
    errors = []
    for _ in range(4):  # one repair can reveal another error, further in
        try:
            return schema.model_validate(fields)
        except ValidationError as error:
            errors = error.errors()
        for each in errors:
            _repair(fields, each["loc"], each["type"])
    problems = [f"{'.'.join(map(str, each['loc'])) or 'the object'}: {each['msg']}" for each in errors]
    raise BadReply(shorten(one_line("; ".join(problems)), 400))


def _repair(holder: Any, path: tuple[int | str, ...], kind: str) -> None:
    """Takes null for a field left out, a number for its digits, and one text for a list of one."""
    try:
        for key in path[:-1]:
            holder = holder[key]
        value = holder[path[-1]]
    except (LookupError, TypeError):
        return
    if value is None and isinstance(holder, dict):
        del holder[path[-1]]
    elif kind == "string_type" and type(value) in (int, float):
        holder[path[-1]] = str(value)
    elif kind == "list_type" and isinstance(value, str | dict):
        holder[path[-1]] = [value] if value else []
