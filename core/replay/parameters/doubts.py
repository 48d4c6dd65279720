"""Leaves to the model what may depend on an old value in a way that no check could tell."""

from ...errors import UsageError
from ...text import quoted
from ...values.formats import readings
from ...values.mentions import free_mentions, literals, mentions, spliced
from ..expected import is_carried
from .rebinding import Rebinding


def add_doubts(path: Rebinding, checked: set[str]) -> None:
    """Gives the actions their doubts. `checked` has the old values whose new ones some page will have to show."""
    _doubt_uncarried(path)
    _doubt_unchecked(path, checked)
    _doubt_thresholds(path)
    changed = next((edit.old for edit in path.edits if edit.old != edit.new), None)
    for move in path.moves:
        if changed and move.action.tables and any(step.op == "query" for step in move.action.steps):
            move.add_doubt(f"the recorded query may depend on {quoted(changed)}")  # SQL may hold it in any form.
    if doubt := path.script.doubt:  # It stands before the first write, so that no task is left half done.
        next(move for move in path.moves if move.doubt or move.makes_a_change).doubt = doubt


def _doubt_uncarried(path: Rebinding) -> None:
    """Doubts a changed value that no step carries. A task that only reads may go on."""
    script, steps = path.script, path.recorded.steps
    texts = [step.value or "" for step in steps] + [f"{e.name} {e.context}" for s in steps if (e := s.element)]
    for edit in (each for each in path.edits if each.doubt or not (each.inputs or each.is_named)):
        if not (edit.place or edit.doubt or any(mentions(text, edit.old) for text in texts)):
            raise UsageError(f"--set: {edit.old!r} is neither in the run's task nor among the values that it entered")
        if edit.doubt or edit.old != edit.new:
            script.complete = False
            if script.moves and (edit.doubt or not script.reads or script.writes):
                script.moves[0].doubt = edit.doubt or script.doubt or f"no recorded step carries {quoted(edit.old)}"


def _doubt_unchecked(path: Rebinding, checked: set[str]) -> None:
    """Doubts a new value that is only searched for. No page and no request then says which record was found."""
    for typed in (each for each in path.inputs if each.step.op == "type" and each.new != each.old):
        requests = [request for move in path.moves[typed.at :] for request in move.requests]
        edits = [edit for edit in path.edits if typed in edit.inputs]
        is_checked = typed.old in checked or any(edit.old in checked or edit.is_named for edit in edits)
        if requests and not (typed.move.sign_in or is_checked or is_carried(typed.old, typed.field_name, requests)):
            why = f"what was typed into {typed.field} is on no later page and in no request, so nothing can check it"
            typed.move.add_doubt(why)


def _doubt_thresholds(path: Rebinding) -> None:
    """Doubts a new figure beside one that no step uses, as the 20 in "tick Heavy if over 20"."""
    changed = next((edit for edit in path.edits if edit.place and edit.old != edit.new and readings(edit.old)), None)
    requests = [request for move in path.moves for request in move.requests]
    if changed is None or not requests:
        return
    used = [f"{step.value} {step.element}" for step in path.recorded.steps]
    used += [text for request in requests for text in (request.url, *request.fields.values())]
    fixed = spliced(path.task, {(edit.place.whole, " … ") for edit in path.edits if edit.place})
    figures = (each for each in literals(fixed) if free_mentions(fixed, each))
    if figure := next((each for each in figures if not any(free_mentions(text, each) for text in used)), None):
        why = f"no step enters the task's {figure}, so {quoted(changed.new)} may have to be compared with it"
        path.moves[0].add_doubt(why)
