"""Gives each entry its new value, or says why that is in doubt."""

from collections.abc import Sequence

from ...actions import OPS
from ...names import spelling
from ...secrets.secrets import PLACEHOLDER
from ...text import quoted, words
from ..formats import readings, respell, same_value
from ..mentions import (
    UNSPACED,
    Mention,
    Span,
    akin,
    free_mentions,
    is_labelled,
    is_short,
    literals,
    mentions,
    overlap,
    spliced,
)
from .edits import Edit, Rewording
from .entries import Entry


class Doubt(Exception):
    """A step cannot be given its new value with certainty."""


def rebind(entry: Entry, entries: Sequence[Entry], rewording: Rewording, copied: bool) -> list[Edit]:
    """Sets the entry's new value, and returns the edits that it carries. `copied` says that a page showed the old."""
    if not entry.places:
        return _composed(entry, rewording, copied)
    places = entry.places
    if len({_from(place, entry, rewording) for place in places}) > 1:
        places = [_by_labels(entry, entries, rewording.task)]
    if (new := _from(places[0], entry, rewording)) is None:
        raise Doubt(f"it is not clear how to write the new value in place of {_shown(entry)}")
    entry.new = new
    return [edit for place in places for edit in rewording.under(place.span)]


def check_shared(edit: Edit, carriers: Sequence[Entry]) -> None:
    """Raises Doubt if several fields may share the value by chance, as with a small number, an option or a login."""
    sent = [entry for entry in carriers if entry.is_sent]
    whole_and_part = edit.place is None and len({same_value(entry.old, edit.old) for entry in sent}) > 1
    by_chance = is_short(edit.old) or whole_and_part or any(entry.step.op == "select" for entry in sent)
    by_chance = by_chance or len({entry.signs_in for entry in sent}) > 1
    if by_chance and len(fields := list(dict.fromkeys(entry.field for entry in sent))) > 1:
        raise Doubt(f"{quoted(edit.old)} was entered in both {fields[0]} and {fields[1]}")


def _from(place: Mention, entry: Entry, rewording: Rewording) -> str | None:
    if not rewording.under(place.span):
        return entry.old
    new = rewording.text(place.span)
    return None if new is None else respell(rewording.task[place.start : place.end], entry.old, new)


def _by_labels(entry: Entry, entries: Sequence[Entry], task: str) -> Mention:
    """Which of several mentions is this entry's. Every field with that value needs its own, by the same rule."""
    rivals = {each.field: each for each in entries if each.places == entry.places}
    answers = set()
    for after in (False, True):
        claims = {
            field: [place for place in entry.places if is_labelled(task, place.span, each.label, after)]
            for field, each in rivals.items()
        }
        if all(len(claim) == 1 for claim in claims.values()) and len({*map(tuple, claims.values())}) == len(claims):
            answers.add(claims[entry.field][0])
    if len(answers) != 1:
        raise Doubt(f"the task has {quoted(entry.old)} more than once, and it is not clear which is for {entry.field}")
    return answers.pop()


def _composed(entry: Entry, rewording: Rewording, copied: bool) -> list[Edit]:
    """Like `rebind`, for an entry that the task does not have: the model wrote, worked out, chose or copied it."""
    pieces: dict[Span, str] = {}
    carried = []
    for edit in rewording.edits:
        for old, new in rewording.pairs(edit).items():
            for place in free_mentions(entry.old, old):
                carried.append(edit)
                if not any(overlap(place.span, span) for span in pieces):
                    pieces[place.span] = _in_text(entry, place, edit, old, new, rewording.task)
    entry.new = spliced(entry.old, pieces.items())
    rest = PLACEHOLDER.sub(" ", spliced(entry.old, ((span, " ") for span in pieces)))
    confirmed = entry.signs_in or any(edit.place is None for edit in carried)
    if entry.is_sent and not confirmed and _may_follow(entry, rest, rewording, copied):
        raise Doubt(f"{_shown(entry)} is not in the task, and may have followed from an old value")
    return carried


def _in_text(entry: Entry, place: Mention, edit: Edit, old: str, new: str, task: str) -> str:
    there = entry.old[place.start : place.end]
    partial = there != entry.old.strip()
    by_chance = is_short(old) or UNSPACED.search(old) or (edit.place and len(mentions(task, old)) > 1 and readings(old))
    breaks_json = entry.step.op not in OPS and {*new} & {'"', "\\"}
    if (spelt := respell(old, there, new)) is None or (partial and (by_chance or breaks_json)):
        raise Doubt(f"it is not clear how {quoted(old)} is meant in {_shown(entry)}")
    return spelt


def _may_follow(entry: Entry, rest: str, rewording: Rewording, copied: bool) -> bool:
    """Whether the rest of an entry may depend on an old value, as a total, an end date, a slug or a country does."""
    edits = [edit for edit in rewording.edits if edit.place and edit.old != edit.new]
    olds = [old for edit in edits for old in rewording.pairs(edit)]
    if any(len(spelling(old)) > 2 and spelling(old) in spelling(rest) for old in olds):
        return True
    figures = [each for each in literals(rest) if not free_mentions(rewording.task, each)]
    if any(literals(old) or not is_short(each) for old in olds for each in figures):
        return True
    given = words(rewording.task).split()
    explained = all(any(akin(word, each) for each in given) for word in words(rest).split())
    return bool(edits) and not explained and (copied or entry.step.op in ("select", "upload"))


def _shown(entry: Entry) -> str:
    secret = entry.step.element and entry.step.element.password
    return f"{'the password' if secret else quoted(entry.old, 80)} in {entry.field}"
