"""Which words of the task each `OLD=NEW` of `replay --set` changes."""

import re
from collections.abc import Mapping

from ...errors import UsageError
from ...text import quoted
from ...values.formats import readings, same_value
from ...values.mentions import UNSPACED, Mention, Span, free_mentions, is_labelled, is_short, mentions, overlap, within
from .rebinding import COMMANDS, Edit, Rebinding


def edits_for(changes: Mapping[str, str], path: Rebinding) -> list[Edit]:
    """Returns the edits that the changes mean. Raises UsageError for an OLD that is empty or a part of another."""
    edits, taken = [], list[Span]()
    for old in sorted(changes, key=len, reverse=True):
        if not old.strip():
            raise UsageError("--set takes OLD=NEW, and OLD is empty")
        new, everywhere = changes[old].strip(), mentions(path.task, old := old.strip())
        found = [each for each in everywhere if not any(overlap(each.span, span) for span in taken)]
        if everywhere and not found:
            raise UsageError(f"--set: {old!r} is a part of another OLD, or the same value")
        if not found:
            edits.append(Edit(old, new))
        elif places := _meant(old, found, path):
            taken += [place.span for place in places]
            edits += [edit for place in places for edit in _narrowed(path.task, place, new)]
        else:
            hint = "To say which is meant, add the word before or after it to OLD and NEW"
            edits.append(Edit(old, new, doubt=f"{quoted(old)} may stand for more than one thing in the task. {hint}"))
    return edits


def _meant(old: str, found: list[Mention], path: Rebinding) -> list[Mention]:
    """Returns the mentions that OLD stands for, or none if that cannot be told."""
    entered = [place.span for each in path.inputs for place in each.places]
    in_longer = [each for each in found if any(within(each.span, span) for span in entered)]
    if UNSPACED.search(old):  # Only what was entered shows where such a word ends.
        found = [each for each in found if each not in in_longer]
        return found if len(found) == 1 else []
    found = [each for each in found if _may_be_meant(path.task, old, each)] or found
    holders = [each for each in path.inputs if each.is_sent and same_value(each.old, old)]
    if len(found) == 1:
        return found
    commands = [step.element.name for step in path.recorded.steps if step.element and step.element.role in COMMANDS]
    if holders and any(free_mentions(name, old) for name in commands):
        labelled = [place for place in found if any(is_labelled(path.task, place.span, each.label) for each in holders)]
        return labelled if len(labelled) == 1 else []
    if is_short(old) or len({each.field for each in holders}) > 1:
        return []
    return [] if holders and (readings(old) or any(each in in_longer for each in found)) else found


def _may_be_meant(task: str, old: str, place: Mention) -> bool:
    """Returns whether OLD may mean this mention.

    A month in a date may; a small number in one, or a name in an address, not.
    """
    return not place.is_part or (not is_short(old) and bool(readings(old) or readings(task[slice(*place.whole)])))


def _narrowed(task: str, place: Mention, new: str) -> list[Edit]:
    """Returns the edits without the words that OLD and NEW share, which only say which mention is meant."""
    old = task[place.start : place.end]
    olds, news = list(re.finditer(r"\S+", old)), list(re.finditer(r"\S+", new))
    differing = [pair for pair in zip(olds, news, strict=False) if pair[0][0].casefold() != pair[1][0].casefold()]
    if len(olds) != len(news) or not differing or "." in readings(old) or "digits" in readings(old):
        return [Edit(old, new, place)]
    # A date in words is changed part by part, since a form may have a field for each.
    is_reordered = any(was[0][0].isdecimal() != now[0][0].isdecimal() for was, now in differing)
    runs = [[pair] for pair in differing] if readings(old) and not is_reordered else [differing]
    edits = []
    for run in runs:
        start, end = place.start + run[0][0].start(), place.start + run[-1][0].end()
        narrow = next((each for each in mentions(task, task[start:end]) if each.span == (start, end)), None)
        if narrow is None:
            return [Edit(old, new, place)]
        edits.append(Edit(task[start:end], new[run[0][1].start() : run[-1][1].end()], narrow))
    return edits
