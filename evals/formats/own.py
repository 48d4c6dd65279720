"""A user's own tasks: `task`, `url`, and optionally `answer`, `id`, `site` and `read_only`."""

import difflib
import re
from typing import Any

from ...core.config.start import checked_task, checked_url
from ...core.errors import UsageError
from ...core.hosts import host_of
from ...core.names import spelling
from ...core.text import one_line
from ..tasks import Checks, Task
from .rows import OWN_FIELDS, TaskRow

YES, NO = ("true", "yes", "y", "1", "x"), ("false", "no", "n", "0", "")
# Passing over one of these would count every claim of success as a pass, or let a task write that must not.
LOOK_ALIKES = {
    "answer": (
        "the expected answer",
        r".*(answer|expect|groundtruth|solution).*|(correct|gold|golden|reference|right|target|true|desired|ideal)"
        r"(output|result|response|value|text|outcome)?|ans|output|result|response|truth",
    ),
    "read_only": (
        "yes or no for a task that must not write",
        r".*(readonly|onlyread|viewonly|dryrun).*|(no|may|can|allow|deny)?writ(es?|e?able|ing)(allowed)?|read|ro",
    ),
}


def convert(row: TaskRow) -> Task:
    fields = row.fields
    if missing := [name for name in ("task", "url") if name not in fields]:
        raise UsageError(f"it has no {' and no '.join(missing)}")
    _check_names(fields)
    text, url = checked_task(fields["task"]), checked_url(fields["url"], [])
    if (read_only := _text(fields, "read_only").lower()) not in YES + NO:
        raise UsageError(f"read_only has to be yes or no, not {read_only!r}")
    return Task(
        id=one_line(_text(fields, "id")) or str(row.number),
        site=one_line(_text(fields, "site")) or server_of(url).removesuffix(":443").removesuffix(":80"),
        text=text,
        url=url,
        checks=Checks(expected=_text(fields, "answer") or None),
        hosts=[server_of(url)],
        may_write=read_only in NO,
        settings={"writes": "deny"} if read_only in YES else {},
    )


def unused_fields(fields: dict[str, Any]) -> list[str]:
    """Returns the names of the fields that hold something and mean nothing here."""
    return [name for name, each in fields.items() if name not in OWN_FIELDS and each is not None and str(each).strip()]


def _check_names(fields: dict[str, Any]) -> None:
    others = {spelling(name): name for name in unused_fields(fields)}
    for proper, (meaning, pattern) in LOOK_ALIKES.items():
        near = [name for name in others if re.fullmatch(pattern, name)]
        near += difflib.get_close_matches(spelling(proper), others, 1, 0.8)
        if near and proper not in fields:
            raise UsageError(f"{meaning} goes under {proper}, not {others[near[0]]}")


def server_of(url: str) -> str:
    name, port = host_of(url) or (url, 0)
    return f"{name.removeprefix('www.')}:{port}"


def _text(fields: dict[str, Any], name: str) -> str:
    value = fields.get(name)
    if isinstance(value, list | dict):
        raise UsageError(f"{name} has to be a text or a number")
    return "" if value is None else str(value).strip()
