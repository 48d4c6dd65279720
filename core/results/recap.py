"""An earlier run as the notes of its follow-up. Whatever came from a page or from the model is quoted."""

import json
from collections.abc import Iterator, Sequence
from itertools import accumulate

from ..text import as_data, one_line, quoted, shorten
from ..writes.edits import Edit
from ..writes.record import Write
from ..writes.redacted import without_tokens
from .result import Result
from .values import values_of

LONGEST_VALUE = 4000
LONGEST_LIST = 24_000  # characters of one run's changes
ALL_NOTES = 36_000
MOST_VALUES = 12


def recap(task: str, result: Result | None, writes: Sequence[Write]) -> list[str]:
    """Returns the notes on a run. With no result, it was cut short."""
    task = shorten(one_line(task), LONGEST_VALUE)
    if result is None or result.status == "interrupted":
        notes = [f"An earlier task was cut short, and is not the task now: {task}"]
    else:
        answer = quoted(result.answer, LONGEST_VALUE) if result.answer else "none"
        notes = [f"An earlier task, which is over ({result.status}): {task} Answer: {answer}"]
    return [*notes, *changes_made(writes, result)]


def changes_made(writes: Sequence[Write], result: Result | None = None) -> list[str]:
    """Returns one note that lists the writes, so that the model's later notes do not crowd out a part of them."""
    changes = [f"({at}) {_change(each)}" for at, each in enumerate((w for w in writes if not w.is_routine), 1)]
    shown = sum(end <= LONGEST_LIST for end in accumulate(map(len, changes)))
    rest = [f"There are {len(changes) - shown} more, which are not listed."] if changes[shown:] else []
    seen = {check.where: None for check in result.checks if check.kind == "site" and check.found} if result else {}
    rest += [f"They showed at {', '.join(map(_address, list(seen)[:MOST_VALUES]))}."] if any(seen) else []
    return [" ".join(["Already done for that task, oldest first:", *changes[:shown], *rest])] if changes else []


def latest(notes: Sequence[str]) -> list[str]:
    """Returns as many of the last notes as a prompt has room for."""
    fitting = sum(end <= ALL_NOTES for end in accumulate(map(len, reversed(notes))))
    return list(notes[len(notes) - fitting :])


def _change(write: Write) -> str:
    record = f" for {quoted(write.record)}" if write.record else ""
    landed = f", and led to {_address(write.landed)}" if write.landed and write.landed != write.page else ""
    step = f"{as_data(write.last_step)}{record} on {_address(write.page)}"
    return f"{step}{as_data(without_tokens(write.aftermath))}{landed}{''.join(f'; {each}' for each in _values(write))}."


def _values(write: Write) -> Iterator[str]:
    yield from map(_edit, write.edits)
    if not write.edits:
        values, _ = values_of(write.steps, write.main_requests)
        yield from (f"{quoted(name)} was sent as {quoted(value)}" for name, value in values[:MOST_VALUES])


def _edit(edit: Edit) -> str:
    before = "a value that is not known" if edit.before is None else _text(edit.before)
    return f"{quoted(edit.field)} went from {before} to {_text(edit.after)}"


def _text(value: str) -> str:
    """Returns a value with its line breaks, since it may have to be typed again."""
    lines = map(as_data, value[:LONGEST_VALUE].split("\n"))
    return json.dumps("\n".join(lines), ensure_ascii=False) + (" (cut short here)" if value[LONGEST_VALUE:] else "")


def _address(url: str) -> str:
    return quoted(without_tokens(url), 500)
