"""Replay with parameters: from a recorded path and new values to the path for those values."""

from collections.abc import Mapping

from ...text import quoted
from ...values.mentions import free_mentions, is_labelled, is_short, substitute
from ..expected import Expected
from ..recording import Parameter, Recording
from .anchors import add_page_checks
from .controls import rebind_controls
from .doubts import add_doubts
from .edits import edits_for
from .inputs import rebind_inputs
from .rebinding import Edit, Rebinding


def with_values(recorded: Recording, changes: Mapping[str, str]) -> Recording:
    """Returns the recording with new values. The first action that cannot take them with certainty gets a `doubt`.

    Raises UsageError for an OLD that is nowhere.
    """
    path = Rebinding(recorded)
    path.edits = edits_for(changes, path)
    return rebound(path)


def rebound(path: Rebinding) -> Recording:
    """Makes the path's edits, gives each action its checks, and returns the new recording."""
    script = path.script
    rebind_inputs(path)
    rebind_controls(path)
    for each in path.inputs:
        if each.new != each.old and not (each.step.element and each.step.element.password):
            script.parameters.append(Parameter(move=each.at, where=each.field, old=each.old, new=each.new))
    script.parameters.sort(key=lambda parameter: parameter.move)
    _add_request_checks(path)
    add_doubts(path, add_page_checks(path))
    _reword(path)
    script.changed = bool(path.edits)
    return script


def _add_request_checks(path: Rebinding) -> None:
    """Sets what each request must hold: the values entered since the last write, and no unexplained old value."""
    lasting = []
    for edit, old, new in path.pairs:
        is_kept = edit.is_kept or any(free_mentions(each.new, old) for each in path.inputs)
        everywhere = not is_kept and not (edit.place and edit.place.is_part and old == edit.old)
        if edit.is_named:
            lasting.append(Expected(old=old, new=new, everywhere=everywhere and not is_short(old)))
        elif everywhere and not _is_for_a_field(edit, path):
            lasting.append(Expected(old=old, new=new, everywhere=True))
    entered: dict[str, Expected] = {}
    for move in path.moves:
        for each in (each for each in path.inputs if each.move is move and each.is_sent):
            chosen = each.step.op == "select"
            name = each.field_name if each.step.op in ("type", "select") else ""
            exact = path.script.in_batch and not chosen
            entered[each.field] = Expected(old=each.old, new=each.new, field=name, chosen=chosen, exact=exact)
        if move.requests:
            move.expected, entered = [*entered.values(), *lasting], {}


def _is_for_a_field(edit: Edit, path: Rebinding) -> bool:
    if path.script.in_batch:
        return edit.old == edit.new or bool(edit.sent)
    sides = ((each.label, after) for each in edit.inputs for after in (False, True))
    return edit.place is not None and any(is_labelled(path.task, edit.place.span, *side) for side in sides)


def _reword(path: Rebinding) -> None:
    """Puts the new values into the task, and into each action's subgoal and prediction."""
    script = path.script
    script.task = path.reworded((0, len(path.task))) or ""
    if added := [f"{quoted(e.new, 2000)} in place of {quoted(e.old, 2000)}" for e in path.edits if not e.place]:
        script.task += f"\nThis time use {', and '.join(added)}."
    # A model is shown a batch's cells only in quotes.
    changes = {old: quoted(new) if script.in_batch else new for old, new in path.changes.items()}
    told = ", ".join(f"{quoted(edit.new)} in place of {quoted(edit.old)}" for edit in path.edits)
    for move in path.moves:
        move.subgoal = substitute(move.subgoal, changes)
        if move.prediction and any(edit.old != edit.new for edit in path.edits):
            move.prediction = f"With {told}, as in the recorded run: {move.prediction}"
