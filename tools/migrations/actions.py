"""Reads an action's steps from its text, which is all that format 1 stored of it."""

import re
from typing import Any

from ...core.secrets.secrets import HIDDEN

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_STEP = re.compile(
    rf"(?P<op>\w+)(?: (?!with )(?P<role>\S+) (?P<name>{_QUOTED})(?: in (?P<context>{_QUOTED}))?)?"
    rf"(?: onto (?P<onto_role>\S+) (?P<onto>{_QUOTED})(?: in {_QUOTED})?| (?:with )?(?P<value>{_QUOTED}|a password))?"
    r"(?:, then |\Z)"
)


def steps_in(action: str) -> list[dict[str, Any]]:
    """Returns the stored form of each step, or nothing for a text that is no action's."""
    found = list(_STEP.finditer(action))
    return list(map(_step, found)) if "".join(each[0] for each in found) == action else []


def _step(found: re.Match[str]) -> dict[str, Any]:
    step: dict[str, Any] = {"op": found["op"]}
    if found["role"]:
        name, context = _unquoted(found["name"]), _unquoted(found["context"])
        is_password = found["value"] == "a password"
        step["element"] = {"role": found["role"], "name": name, "context": context, "password": is_password}
    if found["onto"]:
        step["destination"] = {"role": found["onto_role"], "name": _unquoted(found["onto"])}
    if found["value"]:
        step["value"] = HIDDEN if found["value"] == "a password" else _unquoted(found["value"])
    return step


def _unquoted(text: str | None) -> str:
    """Returns the text that `quoted` was given."""
    inner = re.sub(r'(\\+)("|\Z)', lambda run: "\\" * (len(run[1]) // 2) + run[2], (text or "")[1:-1])
    return re.sub(r"\\\[(\s*\d+\s*)\\\]", r"[\1]", inner)
