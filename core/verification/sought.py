"""What is looked for on the site: the run's changes and their values, and whether a line of text has one."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from ..pages.observation import Line
from ..results.result import Ending
from ..secrets.secrets import HIDDEN
from ..text import words
from ..values.mentions import free_mentions
from ..writes.edits import Edit
from ..writes.record import Write

LONGEST_SOUGHT = 12  # words of a value. A page may break a longer one into lines.
SHORTEST_CUT = 8  # characters that a page leaves of a value which it cuts
SHORTEST_NAME = 3  # letters of a word that tells one record from another
ALIKE_LETTERS, ALIKE_WORDS = 0.8, 0.6
_CUT = re.compile(r"…|\.{3}")
Changes = dict[int, Write]  # the writes that may have changed the site, by their place among the journal's


def changes_among(writes: Sequence[Write]) -> Changes:
    return {at: write for at, write in enumerate(writes) if write.is_change and not write.sign_in}


def only_reports_a_change(ending: Ending, delivered: Sequence[str], writes: Sequence[Write]) -> bool:
    """Returns whether an ending claims nothing but what the look at the site checks, so needs no second opinion."""
    return ending.status == "done" and "answer" not in delivered and bool(changes_among(writes))


def entered_by(write: Write) -> list[str]:
    """Returns the texts that a write has typed or chosen, which a page may show afterwards."""
    return [edit.after for edit in write.edits if not edit.ticked and edit.after != HIDDEN and words(edit.after)]


def last_entered(changes: Changes) -> list[tuple[int, Edit]]:
    """Returns each text that was entered and that no later write has replaced, with the place of its write."""
    latest = {(write.record, edit.field): (at, edit) for at, write in changes.items() for edit in write.edits}
    return [(at, edit) for at, edit in latest.values() if edit.after in entered_by(changes[at])]


def text_of(line: Line) -> str:
    """Returns what a line says: its text, and for a field its value and whether it is ticked."""
    settings = (state for state in line.states if state in ("checked", "unchecked", "pressed", "selected"))
    return ": ".join(filter(None, [line.text, line.value, *settings]))


def shows(text: str, value: str) -> bool:
    """Returns whether the text has the value, in any spelling or markup, or its start before an ellipsis."""
    said, sought = f" {words(text)} ", words(value.strip().partition("\n")[0]).split()[:LONGEST_SOUGHT]
    if not sought:
        return False
    if free_mentions(text, value) or (not sought[0][0].isdecimal() and f" {' '.join(sought)} " in said):
        return True
    start = words(value)[:SHORTEST_CUT]
    kept = (f" {words(part)}".rpartition(f" {start}") for part in _CUT.split(text)[:-1])
    return any(found and words(value).startswith(start + rest) for _, found, rest in kept)


def resembles(text: str, value: str) -> bool:
    """Returns whether the text has most of the value's words, or a word much like its only one."""
    said, sought = words(text).split(), words(value).split()[:LONGEST_SOUGHT]
    if len(sought) == 1:
        return not sought[0][0].isdecimal() and bool(get_close_matches(sought[0], said, 1, ALIKE_LETTERS))
    return len(sought) > 2 and sum(word in said for word in sought) >= ALIKE_WORDS * len(sought)


def names(text: str, record: str) -> bool:
    """Returns whether the text has half the words by which a page has named a record."""
    every = set(words(record).split())
    telling = {word for word in every if len(word) >= SHORTEST_NAME} or every
    return 2 * len(telling.intersection(words(text).split())) >= len(telling)
