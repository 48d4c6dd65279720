"""Ops that a user adds to the agent, as typed functions."""

import asyncio
import inspect
import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, get_args, get_type_hints

from playwright.async_api import ElementHandle, Page
from pydantic import BaseModel, ValidationError, create_model

from ..core.actions import OP_NAME, OPS, Op
from ..core.errors import StepError, UsageError
from ..core.moves import MOVE_OPS
from ..core.text import one_line


@dataclass(frozen=True)
class OwnOp:
    name: str
    op: Op
    reversible: bool
    function: Callable[..., Any]
    injected: dict[str, type]  # the parameters that take the page or the target element
    arguments: type[BaseModel]  # the rest, which the model fills in

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    async def perform(self, page: Page, element: ElementHandle | None, value: str | None) -> str:
        """Returns what the function returned, in words. Whatever goes wrong is a StepError, which the model is told."""
        given = self._parsed(value) | {name: page if kind is Page else element for name, kind in self.injected.items()}
        try:
            if inspect.iscoroutinefunction(self.function):
                returned = await self.function(**given)
            else:
                returned = await asyncio.to_thread(self.function, **given)
        except Exception as error:  # noqa: BLE001 - the user's function may raise anything
            raise StepError(f"{type(error).__name__}: {error}") from None
        return "It was done." if returned is None else f"It returned: {returned}"

    def _parsed(self, value: str | None) -> dict[str, Any]:
        names = list(self.arguments.model_fields)
        try:
            if value is None or not names:
                return dict(self.arguments())
            if len(names) > 1:
                return dict(self.arguments.model_validate_json(value))
            with suppress(ValueError):
                if value.lstrip().startswith(("[", "{")):
                    return dict(self.arguments(**{names[0]: json.loads(value)}))
            return dict(self.arguments(**{names[0]: value}))
        except ValidationError as errors:
            problems = (f"{'.'.join(map(str, each['loc']))} {each['msg']}" for each in errors.errors())
            raise StepError(f"its value does not fit: {'; '.join(problems)}") from None


def op(*, reversible: bool) -> Callable[[Callable[..., Any]], OwnOp]:
    """Makes an op of a function. Its name, docstring and annotations tell the model how to use it.

    A parameter annotated `Page` gets the page, and one annotated `ElementHandle` the step's target. The search may
    try a reversible op, abandon it and run it again. Any other is imagined, approved and journalled like a write.
    """

    def declare(function: Callable[..., Any]) -> OwnOp:
        name, hints = function.__name__, get_type_hints(function, include_extras=True)
        if name in OPS | MOVE_OPS:
            raise UsageError(f"op {name}: a built-in op has that name, so rename the function")
        if not OP_NAME.fullmatch(name) or name != name.lower():
            raise UsageError(f"op {name}: give it a lower-case name")
        if not (summary := inspect.getdoc(function)):
            raise UsageError(f"op {name}: give it a docstring, which tells the model what it does")
        injected, fields, target = {}, {}, "unused"
        for each in inspect.signature(function).parameters.values():
            if each.name not in hints or each.kind not in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
                raise UsageError(f"op {name}: {each.name} must be a named parameter with a type annotation")
            hint = hints[each.name]
            if hint is Page:
                injected[each.name] = Page
            elif ElementHandle in (hint, *get_args(hint)):
                injected[each.name], target = ElementHandle, "required" if hint is ElementHandle else "optional"
            else:
                fields[each.name] = (hint, ... if each.default is each.empty else each.default)
        if injected and not inspect.iscoroutinefunction(function):
            raise UsageError(f"op {name}: a function that takes the page or an element must be async")
        arguments = create_model(name, **fields)
        needed = any(field.is_required() for field in arguments.model_fields.values())
        value = "required" if needed else "optional" if fields else "unused"
        described = Op(target, value, _help(summary, target, arguments))
        return OwnOp(name, described, reversible, function, injected, arguments)

    return declare


def _help(summary: str, target: str, arguments: type[BaseModel]) -> str:
    parts, schema = [one_line(summary).rstrip(".")], arguments.model_json_schema()
    fields = {name: _untitled(field) for name, field in schema["properties"].items()}
    if target != "unused":
        parts.append(f"target: {target}")
    if fields:
        parts.append(f"value: {'a JSON object with ' if len(fields) > 1 else ''}{json.dumps(fields)[1:-1]}")
    if "$defs" in schema:
        parts.append(f"$defs: {json.dumps(schema['$defs'])}")
    return ". ".join(parts)


def _untitled(field: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in field.items() if key != "title"}


def checked_ops(ops: Sequence[OwnOp]) -> Sequence[OwnOp]:
    if not all(isinstance(each, OwnOp) for each in ops):
        raise UsageError("ops: mark each function with @op(reversible=True) or @op(reversible=False)")
    if len({each.name for each in ops}) < len(ops):
        raise UsageError("ops: two have the same name")
    return tuple(ops)
