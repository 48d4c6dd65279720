"""Compares what a replayed action led to with what the recorded one led to."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from ..pages.observation import Line, Observation
from ..planning import page_kind
from ..text import quoted, words
from ..values.mentions import akin, literals, mentions
from ..writes.record import Write
from .expected import unexpected
from .frames import cells_of
from .recording import Aftermath, RecordedAction, RecordedOutcome, Recording, new_lines
from .records import Record, generic, has_text, setting_of

FEWEST_OF_A_LIST = 3
VALUE = "…"
_CUT_WORD = re.compile(r"\w+(?:…|\.{3})")


class Departure(NamedTuple):
    """How an outcome differs from the recorded one."""

    what: str = ""
    refutes: bool = False  # It is what a refusal looks like, so nobody's word makes the write done.


class Repetition(NamedTuple):
    """What came of repeating a recorded action."""

    outcome: RecordedOutcome
    write: Write | None
    before: Observation | None
    page: Observation  # with the messages that it showed only for a moment
    about: Sequence[str] = ()  # what the pages have said of the records that the replay acts on


def departure(recording: Recording, move: RecordedAction, now: Repetition) -> Departure:
    """Returns the gravest way in which the outcome differs from the recorded one."""
    write, found = now.write, Departure()
    if write and write.state == "sent" and now.before and move.aftermath and not move.sign_in:
        found = after_write(move.aftermath, move.outcome.appeared, now, now.before, recording.other_cells)
    why = unexpected(write.requests if write else [], move.requests, move.expected)
    why = why or other_outcome(move.outcome, now.outcome, now.page, recording.changed)
    return Departure(why) if why and not found.refutes else found


def other_outcome(recorded: RecordedOutcome, outcome: RecordedOutcome, page: Observation, changed: bool) -> str:
    """Returns how the status, the address or the confirmation differs, or "". `changed` says that values are new."""
    status, wrote = outcome.status, bool(outcome.write)
    if wrote != bool(recorded.write):
        return "it sent a write, unlike before" if wrote else "it sent no write, unlike before"
    if (status or 0) // 100 != (recorded.status or 0) // 100:
        return f"the server answered {status or 'nothing'}, and before it answered {recorded.status or 'nothing'}"
    then, now = (page_kind(url).partition("#")[0].split("/") for url in (recorded.url, page.url))
    # A new value may well lead to another item's page, in the same section of the site.
    is_alike = then == now or (changed and len(then) == len(now) > 4 and then[:4] == now[:4])
    if not is_alike or (page.status or 0) >= 400:
        return f"it led to {page.url}, and before it led to {recorded.url}"
    missing = [text for text in recorded.appeared if not any(has_text(line.text, text) for line in page.lines)]
    if missing and not _only_left_out(missing, recorded, outcome):
        return f"the page does not show this, as it did before: {missing[0]}"
    return "the page shows an alert, unlike before" if wrote and outcome.alerts > recorded.alerts else ""


def _only_left_out(missing: list[str], recorded: RecordedOutcome, outcome: RecordedOutcome) -> bool:
    """Returns whether a write was redirected to a page with the other lines in order, and none in between."""
    kept = [text for text in recorded.appeared if text not in missing]
    if len(missing) > min(recorded.may_lack, len(kept)) or recorded.appeared[-1] in missing:
        return False
    return sum(map(has_text, outcome.appeared, kept)) == len(kept) and (outcome.status or 0) // 100 == 3


def after_write(
    then: Aftermath, appeared: list[str], now: Repetition, before: Observation, others: list[str]
) -> Departure:
    """Returns how the whole page differs from the one after the recorded write. `others` are other rows' values."""
    page, values = now.page, _phrases([*then.values, *now.about])
    new = [line for line in new_lines(before.lines, page.lines) if line.role in ("", "clickable")]
    unknown = _unknown([line for line in new if line.text not in then.texts], then, values, others, page)
    shown = f" {words(' '.join(line.text for line in page.lines))} "
    lacking = [each for each in then.shown if f" {' '.join(words(each).split()[:2])}" not in shown]
    # A page that the server has sent anew may tell of its record in words that the recorded one had no need of.
    is_anew = (now.outcome.status or 0) // 100 == 3 and page.document != before.document and not lacking
    for line in unknown:
        above = new[: new.index(line)]
        is_aside = is_anew and not line.fleeting and _confirms(above, appeared, page.url == before.url)
        if not is_aside and _has_other_words(line, then, values, before):
            return Departure(f"the page shows {quoted(line.text)}, and the recorded one had no such text", refutes=True)
    if then.control and (why := _control_unchanged(then.control, then.control_is_gone, page)):
        return Departure(why, refutes=True)
    if appeared and not new and page.document == before.document:
        return Departure(f"no text has appeared, and the recorded page showed {quoted(appeared[0])}", refutes=True)
    if unknown:
        return Departure(f"the page shows {quoted(unknown[0].text)}, unlike the recorded one")
    return Departure(f"the page does not show {quoted(lacking[0])}, as it did the recorded value" if lacking else "")


def _confirms(lines: list[Line], appeared: list[str], is_same_page: bool) -> bool:
    """Returns whether the lines have the recorded confirmation.

    On the same page all that is new is the write's doing.
    """
    found = sum(any(has_text(line.text, text) for line in lines) for text in appeared)
    return found > 0 and found >= (min(2, len(appeared)) if is_same_page else len(appeared))


def _control_unchanged(control: Record, is_gone: bool, page: Observation) -> str:
    """Returns how the control that sent the write was left unlike the recorded one, or ""."""
    for line in (page.lines[at] for at in control.indexes(page.lines)):
        if is_gone:
            return f"{line.locator} is still there, and the recorded write removed its own"
        if control.setting not in (None, setting_of(line)):
            return f"{line.locator} was not left {control.setting or 'off'}, as the recorded one was"
    return ""


def _unknown(new: list[Line], then: Aftermath, values: set[str], others: list[str], page: Observation) -> list[Line]:
    """Returns those of the new lines that the recorded page did not have, apart from its values and other records."""
    known, listed = {"", VALUE, *(_apart_from(values, text) for text in then.texts)}, _records_in_lists(page)
    naming = [then.control.anchor.shown] if then.control and then.control.anchor else then.shown

    def is_known(line: Line) -> bool:
        records = [] if line.fleeting else [each for each in listed if line.text in each]
        is_own = any(all(mentions(record, value) for value in naming) for record in records)
        return _apart_from(values, line.text) in known or (bool(records) and not is_own)

    unknown = [line for line in new if not is_known(line)]
    of_any_row = values | _phrases(others) if unknown else values
    return [line for line in unknown if _apart_from(of_any_row, line.text) not in known]


def _records_in_lists(page: Observation) -> list[str]:
    """Returns the text of each row under a table's header, and of each record in a list of equal controls."""
    headed = {line.table for line in page.lines if line.header}
    rows = [line.text for line in page.lines if line.table in headed and sum(map(bool, cells_of(line))) > 1]
    twins = Counter((line.role, line.text) for line in page.lines if line.context)
    return rows + [line.context for line in page.lines if twins[line.role, line.text] >= FEWEST_OF_A_LIST]


def _has_other_words(line: Line, then: Aftermath, values: set[str], before: Observation) -> bool:
    """Returns whether the line is more than a recorded one with other endings, codes, and words of the page before."""
    without_codes = line.text if line.text.isupper() else re.sub(r"\b[A-Z]{2,}\b", "0", line.text)
    said = _apart_from(values, without_codes).split()
    earlier = {*words(" ".join(f"{each.text} {each.value or ''}" for each in before.lines)).split()}
    fresh = [word for word in said if word not in earlier and word != VALUE]
    lines = (generic(text).split() for text in then.texts)
    return bool(fresh) and not any(all(any(akin(word, each) for each in text) for word in fresh) for text in lines)


def _phrases(values: Iterable[str]) -> set[str]:
    """Returns each value of one word, and each pair of neighbouring words in a longer one, which a page may cut."""
    split = [generic(value).split() for value in values]
    return {phrase for each in split for phrase in (map(" ".join, pairwise(each)) if len(each) > 1 else each)}


def _apart_from(phrases: set[str], text: str) -> str:
    """Returns the text's words without numbers and dates, and with one `VALUE` for each stretch of those phrases."""
    for literal in literals(text):
        text = text.replace(literal, "0", 1)
    said = generic(_CUT_WORD.sub(" ", text)).split()
    pairs = [" ".join(pair) in phrases for pair in pairwise(["", *said, ""])]
    marked = (VALUE if word in phrases or pairs[at] or pairs[at + 1] else word for at, word in enumerate(said))
    return " ".join(word for word, _ in groupby(word for word in marked if "0" not in word))
