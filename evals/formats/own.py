"""A user's own tasks: `task`, `url`, and optionally `answer`, `id`, `site` and `read_only`."""

import difflib
from typing import Any

from ...core.errors import UsageError
from ...core.hosts import host_of
from ...core.start import checked_task, checked_url
from ...core.text import one_line
from ..tasks import Checks, Task
from .rows import Row

YES, NO = ("true", "yes", "y", "1", "x"), ("false", "no", "n", "0", "")
LIKE_ANSWER = ("expected", "expected_answer", "expected_result", "reference_answer")


def convert(row: Row) -> Task:
    fields = row.fields
    if missing := [name for name in ("task", "url") if name not in fields]:
        raise UsageError(f"it has no {' and no '.join(missing)}")
    if "answer" not in fields:
        # Passing over a misnamed column would count every claim of success as a pass.
        near = [name for name in fields if name in LIKE_ANSWER] + difflib.get_close_matches("answer", fields, 1, 0.8)
        if near:
            raise UsageError(f"the expected answer goes under answer, not {near[0]}")
    text, url = checked_task(fields["task"]), checked_url(fields["url"], [])
    read_only = _is_yes(_text(fields, "read_only").lower())
    return Task(
        id=one_line(_text(fields, "id")) or str(row.number),
        site=one_line(_text(fields, "site")) or server_of(url).removesuffix(":443").removesuffix(":80"),
        text=text,
        url=url,
        checks=Checks(expected=_text(fields, "answer") or None),
        hosts=[server_of(url)],
        may_write=not read_only,
        settings={"writes": "deny"} if read_only else {},
    )


def server_of(url: str) -> str:
    name, port = host_of(url) or (url, 0)
    return f"{name.removeprefix('www.')}:{port}"


def _text(fields: dict[str, Any], name: str) -> str:
    value = fields.get(name)
    if isinstance(value, list | dict):
        raise UsageError(f"{name} has to be a text or a number")
    return "" if value is None else str(value).strip()


def _is_yes(text: str) -> bool:
    if text not in YES + NO:
        raise UsageError(f"read_only has to be yes or no, not {text!r}")
    return text in YES
