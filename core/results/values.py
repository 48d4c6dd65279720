"""The values of a write as a person is shown them: under the labels that they were typed into, and with no token."""

from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from urllib.parse import unquote_plus

from ..actions import FILLING_OPS, Step
from ..secrets.secrets import HIDDEN, PLACEHOLDER
from ..text import one_line, shorten
from ..writes.edits import Edit
from ..writes.guesses import is_token
from ..writes.redacted import PARAMETER, RedactedRequest

EMPTY = "(empty)"
LONGEST_SHOWN = 120


def _is_hidden(name: str, value: str) -> bool:
    return bool(value) and bool(value == HIDDEN or PLACEHOLDER.fullmatch(value) or is_token(name, value))


def transition(edit: Edit) -> str:
    """Returns an edit's values: `New → Closed`. Of two long texts, the part where they begin to differ is shown."""
    before, after = one_line(edit.before or ""), one_line(edit.after)
    shared = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(before, after, strict=False))))
    if before != after and shared > LONGEST_SHOWN // 2 and max(len(before), len(after)) > LONGEST_SHOWN:
        before, after = ("…" + text[shared - LONGEST_SHOWN // 4 :] for text in (before, after))
    old = f"{shorten(before, LONGEST_SHOWN)} → " if before and before != after else ""
    sent = "" if edit.sent is None else f", but sent as {shorten(edit.sent, LONGEST_SHOWN) or EMPTY}"
    return f"{old}{shorten(after, LONGEST_SHOWN) or EMPTY}{sent}"


def values_of(steps: Sequence[Step], requests: Sequence[RedactedRequest]) -> tuple[list[tuple[str, str]], int]:
    """Returns names and values, and how many are hidden. They are the requests', or with none what was typed."""
    typed = {_label(step): step.value or "" for step in steps if step.op in FILLING_OPS}
    fields = list(dict.fromkeys(field for request in requests for field in _fields(request)))
    # A value takes a label only where no other field or label has the same value.
    seen = Counter([*typed.values(), *(value for _, value in fields)])
    labels = {value: label for label, value in typed.items() if seen[value] == 2 and label}
    fields = fields if requests else list(typed.items())
    shown = [(name, value) for name, value in fields if not _is_hidden(name, value)]
    # An empty value matters only if the agent emptied a field.
    kept = [(name, value) for name, value in shown if value or "" in typed.values()]
    kept.sort(key=lambda field: (field[1] not in typed.values(), not field[1]))
    named = [(labels.get(value, name) if requests else name, value or EMPTY) for name, value in kept]
    return named, len(fields) - len(shown)


def _label(step: Step) -> str:
    return shorten(step.element.name or step.element.role, 80) if step.element else ""


def _fields(request: RedactedRequest) -> list[tuple[str, str]]:
    query = [(unquote_plus(name), unquote_plus(value)) for name, value in PARAMETER.findall(request.url)]
    return [*request.fields.items(), *query]
