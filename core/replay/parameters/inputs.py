"""Gives each value that the path entered its new one, or says why that is in doubt."""

from ...actions import OPS
from ...names import spelling
from ...secrets.secrets import PLACEHOLDER
from ...text import quoted, words
from ...values.formats import readings, respell, same_value
from ...values.mentions import (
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
from .rebinding import Edit, Input, Rebinding, Unclear, doubting


def rebind_inputs(path: Rebinding) -> None:
    for each in path.inputs:
        with doubting(each.move):
            for edit in _from_task(each, path) if each.places else _composed(each, path):
                edit.inputs.append(each)
        if each.new != each.old:
            each.move.copied = [value for value in each.move.copied if value != each.old]
            each.move.new_values.append(each.new)
    for edit in path.edits:
        fields = list(dict.fromkeys(each.field for each in edit.sent))
        if len(fields) > 1 and edit.old != edit.new and _may_share_by_chance(edit):
            edit.inputs[0].move.add_doubt(f"{quoted(edit.old)} was entered in both {fields[0]} and {fields[1]}")


def _may_share_by_chance(edit: Edit) -> bool:
    """Returns whether several fields may have the value by chance, as with a small number, an option or a login."""
    whole_and_part = edit.place is None and len({same_value(each.old, edit.old) for each in edit.sent}) > 1
    is_login_too = len({each.move.sign_in for each in edit.sent}) > 1
    return is_short(edit.old) or whole_and_part or is_login_too or any(each.step.op == "select" for each in edit.sent)


def _from_task(entered: Input, path: Rebinding) -> list[Edit]:
    """Sets the new value of an input that the task gave, and returns the edits that it carries."""

    def new_from(place: Mention) -> str | None:
        if not path.under(place.span):
            return entered.old
        new = path.reworded(place.span)
        return None if new is None else respell(path.task[place.start : place.end], entered.old, new)

    places = entered.places
    if len({*map(new_from, places)}) > 1:
        places = [_by_labels(entered, path)]
    if (new := new_from(places[0])) is None:
        raise Unclear(f"it is not clear how to write the new value in place of {_shown(entered)}")
    entered.step.value = new
    return [edit for place in places for edit in path.under(place.span)]


def _by_labels(entered: Input, path: Rebinding) -> Mention:
    """Returns which of several mentions is this input's. Every field with that value needs its own, by one rule."""
    labels = {each.field: each.label for each in path.inputs if each.places == entered.places}
    answers = set()
    for after in (False, True):
        claims = {
            field: tuple(place for place in entered.places if is_labelled(path.task, place.span, label, after))
            for field, label in labels.items()
        }
        if all(len(claim) == 1 for claim in claims.values()) and len({*claims.values()}) == len(claims):
            answers.add(claims[entered.field][0])
    if len(answers) != 1:
        which = f"it is not clear which is for {entered.field}"
        raise Unclear(f"the task has {quoted(entered.old)} more than once, and {which}")
    return answers.pop()


def _composed(entered: Input, path: Rebinding) -> list[Edit]:
    """Sets the new value of an input that the model wrote, chose or copied, and returns the edits that it carries."""
    pieces: dict[Span, str] = {}
    carried = []
    for edit, old, new in path.pairs:
        for place in free_mentions(entered.old, old):
            carried.append(edit)
            if not any(overlap(place.span, span) for span in pieces):
                is_repeated = bool(edit.place and readings(old)) and len(mentions(path.task, old)) > 1
                pieces[place.span] = _respelt(entered, place, old, new, is_repeated)
    entered.step.value = spliced(entered.old, pieces.items())
    rest = PLACEHOLDER.sub(" ", spliced(entered.old, ((span, " ") for span in pieces)))
    is_confirmed = entered.move.sign_in or any(edit.place is None for edit in carried)
    if entered.is_sent and not is_confirmed and _may_follow(entered, rest, path):
        raise Unclear(f"{_shown(entered)} is not in the task, and may have followed from an old value")
    return carried


def _respelt(entered: Input, place: Mention, old: str, new: str, is_repeated: bool) -> str:
    """Returns the new value as that place in the input has the old. `is_repeated` says that the task has it twice."""
    there = entered.old[place.start : place.end]
    is_partial = there != entered.old.strip()
    by_chance = is_repeated or is_short(old) or UNSPACED.search(old)
    breaks_json = entered.step.op not in OPS and {*new} & {'"', "\\"}
    if (spelt := respell(old, there, new)) is None or (is_partial and (by_chance or breaks_json)):
        raise Unclear(f"it is not clear how {quoted(old)} is meant in {_shown(entered)}")
    return spelt


def _may_follow(entered: Input, rest: str, path: Rebinding) -> bool:
    """Returns whether the rest of an input may depend on an old value, as a total, an end date or a slug does."""
    olds = [old for edit, old, _ in path.pairs if edit.place and edit.old != edit.new]
    if any(len(spelling(old)) > 2 and spelling(old) in spelling(rest) for old in olds):
        return True
    figures = [each for each in literals(rest) if not free_mentions(path.task, each)]
    if any(literals(old) or not is_short(each) for old in olds for each in figures):
        return True
    given = words(path.task).split()
    is_explained = all(any(akin(word, each) for each in given) for word in words(rest).split())
    is_picked = entered.old in entered.move.copied or entered.step.op in ("select", "upload")
    return bool(olds) and is_picked and not is_explained


def _shown(entered: Input) -> str:
    is_secret = entered.step.element and entered.step.element.password
    return f"{'the password' if is_secret else quoted(entered.old, 80)} in {entered.field}"
