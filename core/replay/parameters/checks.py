"""Gives each action of a path the checks of its page, and a doubt where no check could tell right from wrong."""

from collections.abc import Sequence

from ...text import quoted
from ..expected import is_carried
from ..formats import readings
from ..frames import frame_of
from ..mentions import free_mentions, is_short, literals, spliced, substitute
from ..recording import Recording, Views
from .anchoring import NAMING, anchor_steps, note_aftermath, untouched_controls
from .controls import Controls
from .entries import Entry


def add_checks(
    recorded: Recording, script: Recording, entries: list[Entry], controls: Controls, views: Sequence[Views]
) -> None:
    """`script` is `recorded` with the new values. Without `views` of an action, its locators are all that is known."""
    rewording, views = controls.rewording, [*views, *[Views()] * len(script.moves)]
    given = {entry.old: entry.new for entry in entries if entry.places and not entry.signs_in}
    given |= {old: new for edit in rewording.edits for old, new in rewording.pairs(edit).items() if old}
    fixed_words, checked, about = substitute(recorded.task, dict.fromkeys(given, "…")), set[str](), list[str]()
    for number, (then, move, view) in enumerate(zip(recorded.moves, script.moves, views, strict=False)):
        if then.sign_in:
            continue
        values = _naming_values(number, recorded, entries, controls, views)
        found = anchor_steps(then, move, view.before, values)
        shown = [line for line in view.before if line.role in NAMING]
        checked |= {old for old in values if any(frame_of(line, {old: old}) for line in shown)}
        for record, _, at in found:
            about += record.about(view.before, at) if at is not None else []
        if then.outcome.write and view.after:
            move.untouched = untouched_controls(view.before, fixed_words, found)
            note_aftermath(move, view, found[-1] if then.action.steps[-1].element else None, given, about)
    _doubt_unchecked(script, entries, controls, checked)
    _doubt_thresholds(recorded, script, controls)


def _naming_values(
    number: int, recorded: Recording, entries: list[Entry], controls: Controls, views: Sequence[Views]
) -> dict[str, str]:
    """Returns the values that may name a record on an action's page: a control has had them, or a search."""

    def may_have_searched(entry: Entry) -> bool:
        if entry.step.op != "type" or entry.signs_in or entry.move >= number:
            return False
        is_answered = [line.text for line in views[entry.move].before] != [line.text for line in views[number].before]
        is_sent = any(move.requests for move in recorded.moves[entry.move : number])
        return (is_answered or not views[number].before) and not (is_sent and is_short(entry.old))

    values = {entry.old: entry.new for entry in entries if entry.places and may_have_searched(entry)}
    for edit in controls.rewording.edits:
        first = controls.named.get(edit, len(views))
        is_named = first == number or (first < number and edit not in controls.linked)
        if edit not in controls.kept and (is_named or any(map(may_have_searched, controls.carriers[edit]))):
            values |= controls.rewording.pairs(edit)
    return {old: new for old, new in values.items() if old and new}


def _doubt_unchecked(script: Recording, entries: list[Entry], controls: Controls, checked: set[str]) -> None:
    """Doubts a new value that is only searched for. No page and no request then says which record was found."""
    for entry in (each for each in entries if each.step.op == "type" and each.new != each.old and not each.signs_in):
        requests = [request for move in script.moves[entry.move :] for request in move.requests]
        field = entry.step.element.field if entry.step.element else ""
        edits = [edit for edit, carriers in controls.carriers.items() if entry in carriers]
        is_checked = entry.old in checked or any(edit.old in checked or edit in controls.named for edit in edits)
        if requests and not is_checked and not is_carried(entry.old, field, requests):
            why = f"what was typed into {entry.field} is on no later page and in no request, so nothing can check it"
            script.moves[entry.move].doubt = script.moves[entry.move].doubt or why


def _doubt_thresholds(recorded: Recording, script: Recording, controls: Controls) -> None:
    """Doubts a new figure beside one that no step uses, as the 20 in "tick Heavy if over 20"."""
    edits = [edit for edit in controls.rewording.edits if edit.place]
    changed = next((edit for edit in edits if edit.old != edit.new and readings(edit.old)), None)
    if changed is None or not any(move.requests for move in recorded.moves):
        return
    used = [f"{step.value} {step.element}" for move in recorded.moves for step in move.action.steps]
    used += [text for move in recorded.moves for each in move.requests for text in (each.url, *each.fields.values())]
    fixed = spliced(recorded.task, {(edit.place.whole, " … ") for edit in edits if edit.place})
    unused = (each for each in literals(fixed) if free_mentions(fixed, each))
    if figure := next((each for each in unused if not any(free_mentions(text, each) for text in used)), None):
        why = f"no step enters the task's {figure}, so {quoted(changed.new)} may have to be compared with it"
        script.moves[0].doubt = script.moves[0].doubt or why
