"""What a recorded write did to its page, as the write with the new values has to do it."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from ...text import words
from ...values.mentions import is_short, substitute
from ..frames import is_identifier
from ..recording import Aftermath, RecordedAction, new_lines
from ..records import NAMING, Anchor, Record, WordChange, setting_of
from .rebinding import Rebinding


class Anchored(NamedTuple):
    """A step's element, as the recorded page had it and as the new one has to."""

    then: Record
    now: Record
    at: int | None  # None if the recorded page is not known


def confirmation(appeared: list[str], path: Rebinding, about: list[str]) -> list[str]:
    """Returns the lines that a write brought up, as they have to be with the new values. An ellipsis is any words.

    `about` is what the pages have said of the recorded record.
    """
    changes, free = path.changes, [edit.old for edit in path.edits if edit.is_kept]
    if any(edit.is_named and is_identifier(edit.old) for edit in path.edits):  # Another id has another title.
        free += re.findall(r"[^\W\d]{2,}", " ".join(about))
    if path.script.in_batch:  # A page may cut or wrap a cell.
        free, cells = [*free, *changes], [f" {words(edit.old)}" for edit in path.edits if edit.old != edit.new]
        appeared = [text for text in appeared if not any(f" {words(text)}" in cell for cell in cells)]
    return [substitute(text, changes | dict.fromkeys(free, "…")) for text in appeared]


def aftermath_of(
    recorded: RecordedAction, move: RecordedAction, sender: Anchored | None, values: Mapping[str, str], about: list[str]
) -> Aftermath:
    """Returns what the page has to be like after the write. `sender` also learns how its record looks once changed."""
    changed = {old: new for old, new in values.items() if new and old != new}
    appeared = [line for line in new_lines(recorded.before, recorded.after) if line.role in NAMING]
    shown = [new for old, new in changed.items() if not is_short(old) and any(old in line.text for line in appeared)]
    texts = [line.text for line in recorded.after if line.role in NAMING]
    made = Aftermath(texts=texts, values=[*values, *values.values(), *about], shown=shown)
    for line in (each for each in appeared if shown and all(old in each.text for old in changed)):
        if (own := Anchor.of(line, {old: old for old in values})) and not any(map(own.fits, recorded.before)):
            made.listed = Anchor.of(line, values)
    if sender is None or sender.at is None:
        return made
    then, now, at = sender.then, sender.now, sender.at
    left = then.indexes(recorded.after)
    if len(left) == 1:
        setting = None if now.setting is None else setting_of(recorded.after[left[0]])
        made.control = now.model_copy(update={"setting": setting})
        if then.anchor or move.anchors:
            pairs = enumerate(zip(then.texts(recorded.before, at), then.texts(recorded.after, left[0]), strict=False))
            effects = (
                WordChange.of(place, was, substitute(text, changed)) for place, (was, text) in pairs if was != text
            )
            now.effects = [each for each in effects if each.added or each.removed]
    elif not left and then.anchor and then.anchor.offset:
        made.control, made.control_is_gone = now, True
    return made
