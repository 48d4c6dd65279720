"""Compares a row of an `each` with one that went before, by the checks that a batch's row gets."""

import re
from collections.abc import Iterator, Sequence

from ..actions import TYPING_OPS
from ..loops import Cells, Loop
from ..text import one_line, quoted
from ..values.mentions import is_short, substitute
from ..writes.record import Write
from .expected import Expected, unexplained
from .outcomes import Repetition, after_write, other_outcome
from .recording import Aftermath, RecordedOutcome, new_lines, signature
from .records import has_text


def how_it_differs(write: Write, loop: Loop, earlier: Sequence[Write]) -> str:
    """Returns why a row's held write needs a dream of its own, or "" if another row has sent the same at that step."""
    assert write.row is not None
    at_that_step = [each for each in earlier if each.row and each.row.step == write.row.step]
    if not (write.requests or write.dialog):
        lacks = at_that_step and all(each.requests for each in at_that_step)
        return f"it makes no request, and another row sent {at_that_step[0].requests[0].line}" if lacks else ""
    firsts = {signature(each): each for each in reversed(at_that_step)}
    problems = [beyond(write, each, loop, any_id=True) for each in reversed(firsts.values())]
    return next(iter(problems), "no other row has sent anything at this step") if all(problems) else ""


def beyond(write: Write, other: Write, loop: Loop, any_id: bool = False) -> str:
    """Returns how a row's write differs from another row's by more than their own values, or ""."""
    if write.leaves_for != other.leaves_for or write.outside != other.outside:
        return f"it takes text to {write.leaves_for or 'another place'}"
    if unseen := [how for field, how in write.mismatches.items() if field not in other.mismatches]:
        return unseen[0]
    expected = list(_expected(loop, _cells(other, loop), _cells(write, loop)))
    if write.dialog and not _is_same_question(write, other, expected):
        return f"the page asks {quoted(write.dialog)}, unlike for the other row"
    requests = write.main_requests if any_id else write.requests
    return unexplained(requests, other.requests, expected, any_id)


def how_outcome_differs(now: Repetition, first_write: Write, first_outcome: RecordedOutcome, loop: Loop) -> str:
    """Returns how what came of a row's write differs from what came of the first row's, or ""."""
    assert now.write is not None and now.before is not None
    first, own = ([*_cells(each, loop).values(), *_naming(each)] for each in (first_write, now.write))
    appeared = [substitute(text, dict.fromkeys(filter(None, first), "…")) for text in first_outcome.appeared]
    # The first row's message may still be showing, and more of them may have piled up.
    is_showing = all(any(has_text(line.text, text) for line in now.page.lines) for text in appeared)
    appeared = [] if is_showing and not new_lines(now.before.lines, now.page.lines) else appeared
    plain = first_outcome.model_copy(update={"appeared": [], "alerts": now.outcome.alerts})
    then = Aftermath(texts=first_outcome.texts, values=[*first, *own])
    found = after_write(then, appeared, now, now.before, [cell for row in loop.rows for cell in row.values()])
    return other_outcome(plain, now.outcome, now.page, changed=True) or (found.what if found.refutes else "")


def _cells(write: Write, loop: Loop) -> Cells:
    assert write.row is not None
    return loop.rows[write.row.index]


def _naming(write: Write) -> list[str]:
    """Returns the page's words for the write's record."""
    return re.split(" · | > ", write.record)


def _expected(loop: Loop, then: Cells, now: Cells) -> Iterator[Expected]:
    """Yields what the steps type, and each cell. One that no step uses and rows share may equal a value by chance."""
    typed = [step.value for step in loop.steps if step.op in TYPING_OPS]
    for old, new in zip(loop.steps_for(then), loop.steps_for(now), strict=True):
        if old.op in TYPING_OPS and old.value != new.value:
            yield Expected(old=old.value or "", new=new.value or "", exact=True)
    used = " ".join(step.model_dump_json() for step in loop.steps)
    for column in then:
        is_needed = f"{{{column}}}" in used or len({row.get(column) for row in loop.rows}) == len(loop.rows)
        is_typed = f"{{{column}}}" in typed
        yield Expected(old=then[column], new=now.get(column, ""), exact=is_typed, optional=not is_needed)


def _is_same_question(write: Write, other: Write, expected: list[Expected]) -> bool:
    """Returns whether the dialog is one of the other row's, with this row's values or its record's name in it."""
    changes = dict(zip(_naming(other), _naming(write), strict=False)) | {each.old: each.new for each in expected}
    changes = {old: new for old, new in changes.items() if old}
    asked = [each for each in (other.dialog, *other.confirmed) if each]
    # A cell may have stood in the question by chance, as the 1 of "1 file" does.
    lasting = {old: new for old, new in changes.items() if not is_short(old)}
    return any(
        one_line(substitute(text, each)) == one_line(write.dialog) for text in asked for each in (changes, lasting)
    )
