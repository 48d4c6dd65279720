"""Replay with parameters: from a recorded path and `OLD=NEW` pairs to the path for the new values."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from ...errors import UsageError
from ...text import quoted
from ..expected import Expected
from ..frames import is_identifier
from ..mentions import free_mentions, is_labelled, is_short, mentions, substitute
from ..recording import Parameter, RecordedAction, Recording, Views
from .checks import add_checks
from .controls import Controls
from .edits import Edit, Rewording, reword
from .entries import Entry, entries_of
from .values import Doubt, check_shared, rebind


def with_values(
    recorded: Recording, changes: Mapping[str, str], seen: Sequence[str], views: Sequence[Views] = ()
) -> Recording:
    """Returns the recording with new values. The first action that cannot take them with certainty gets a `doubt`.

    `seen` has, for each action, the text of all the pages before it. Raises UsageError for an OLD that is nowhere.
    """
    script = recorded.model_copy(deep=True)
    moves, entries = script.moves, entries_of(script.moves, script.task)
    locators = [step.element for move in moves for step in move.action.steps if step.element]
    return rebound(recorded, script, entries, reword(script.task, changes, entries, locators), seen, views)


def rebound(
    recorded: Recording,
    script: Recording,
    entries: list[Entry],
    rewording: Rewording,
    seen: Sequence[str],
    views: Sequence[Views],
) -> Recording:
    """Makes the edits in `script`, which is a copy of `recorded` that the entries belong to, and returns it."""
    moves = script.moves
    carriers = _rebind_entries(moves, entries, rewording)
    controls = Controls(rewording, carriers, seen)
    _rebind_controls(script, controls)
    for entry in entries:
        entry.step.value = entry.new
        moves[entry.move].new_values += [entry.new] * (entry.new != entry.old)
        if entry.new != entry.old and not (entry.step.element and entry.step.element.password):
            script.parameters.append(Parameter(move=entry.move, where=entry.field, old=entry.old, new=entry.new))
    _check_carried(recorded, script, controls)
    _doubt_queries(moves, rewording)
    _expect(moves, entries, controls)
    _substitute_texts(script, controls)
    add_checks(recorded, script, entries, controls, views)
    script.task, script.changed = rewording.new_task, bool(rewording.edits)
    script.reads |= script.left_alone and script.changed
    script.parameters.sort(key=lambda parameter: parameter.move)
    stop_before_writing(moves)
    return script


@contextmanager
def _doubting(move: RecordedAction) -> Iterator[None]:
    try:
        yield
    except Doubt as doubt:
        move.doubt = move.doubt or str(doubt)


def _rebind_entries(moves: list[RecordedAction], entries: list[Entry], rewording: Rewording) -> dict[Edit, list[Entry]]:
    carriers: dict[Edit, list[Entry]] = {edit: [] for edit in rewording.edits}
    for entry in entries:
        move = moves[entry.move]
        with _doubting(move):
            for edit in rebind(entry, entries, rewording, entry.old in move.copied):
                carriers[edit].append(entry)
        if entry.new != entry.old:
            move.copied = [value for value in move.copied if value != entry.old]
    for edit, carrying in carriers.items():
        if carrying and edit.old != edit.new:
            with _doubting(moves[carrying[0].move]):
                check_shared(edit, carrying)
    return carriers


def _rebind_controls(script: Recording, controls: Controls) -> None:
    for number, move in enumerate(script.moves):
        for step in move.action.steps:
            pairs = []
            with _doubting(move):
                for name in ("element", "destination"):
                    if old := getattr(step, name):
                        setattr(step, name, new := controls.rebind(old, step, move, number))
                        pairs.append((old.href, new.href) if str(old) == str(new) else (str(old), str(new)))
                if step.op == "goto" and (url := step.value):
                    step.value = controls.rebind_url(url, number)
                    pairs.append((url, step.value))
            script.parameters += [Parameter(move=number, where=step.op, old=a, new=b) for a, b in pairs if a != b]


def _check_carried(recorded: Recording, script: Recording, controls: Controls) -> None:
    """Sets a doubt if no step carries a changed value, since the path may depend on it. A read-only task may go on."""
    steps = [step for move in recorded.moves for step in move.action.steps]
    texts = [step.value or "" for step in steps] + [f"{e.name} {e.context}" for s in steps if (e := s.element)]
    for edit in controls.rewording.edits:
        carried = controls.carriers[edit] or edit in controls.named
        if not (carried or edit.place or edit.doubt or any(mentions(text, edit.old) for text in texts)):
            raise UsageError(f"--set: {edit.old!r} is neither in the run's task nor among the values that it entered")
        if edit.doubt or not (carried or edit.old == edit.new):
            script.complete = False
            if script.moves and (edit.doubt or not script.reads or any(map(_writes, script.moves))):
                unexplained = next((move.doubt for move in script.moves if move.doubt), "")
                script.moves[0].doubt = edit.doubt or unexplained or f"no recorded step carries {quoted(edit.old)}"


def _doubt_queries(moves: list[RecordedAction], rewording: Rewording) -> None:
    """Leaves each query to the model once a value has changed, since SQL may hold it in any form."""
    changed = next((edit.old for edit in rewording.edits if edit.old != edit.new), None)
    for move in moves:
        if changed and move.action.tables and any(step.op == "query" for step in move.action.steps):
            move.doubt = move.doubt or f"the recorded query may depend on {quoted(changed)}"


def _expect(moves: list[RecordedAction], entries: list[Entry], controls: Controls) -> None:
    """Sets what each request must hold: the values entered since the last write, and no unexplained old value."""
    rewording, lasting = controls.rewording, []
    for edit in rewording.edits:
        for old, new in rewording.pairs(edit).items():
            kept = edit in controls.kept or any(free_mentions(entry.new, old) for entry in entries)
            everywhere = not kept and not (edit.place and edit.place.is_part and old == edit.old)
            if edit in controls.named:
                lasting.append(Expected(old=old, new=new, everywhere=everywhere and not is_short(old)))
            elif everywhere and not _is_for_a_field(edit, controls):
                lasting.append(Expected(old=old, new=new, everywhere=True))
    entered: dict[str, Expected] = {}
    for number, move in enumerate(moves):
        for entry in (each for each in entries if each.move == number and each.is_sent):
            whole = entry.step.element and entry.step.op in ("type", "select")
            name = entry.step.element.field if whole and entry.step.element else ""
            chosen, exact = entry.step.op == "select", rewording.known and entry.step.op != "select"
            entered[entry.field] = Expected(old=entry.old, new=entry.new, field=name, chosen=chosen, exact=exact)
        move.expected = [*entered.values(), *lasting] if move.requests else []
        entered = {} if move.requests else entered


def _is_for_a_field(edit: Edit, controls: Controls) -> bool:
    task, place, carrying = controls.rewording.task, edit.place, controls.carriers[edit]
    if controls.rewording.known:
        return edit.old == edit.new or any(entry.is_sent for entry in carrying)
    return bool(place) and any(
        is_labelled(task, place.span, entry.label, after) for entry in carrying for after in (False, True)
    )


def _substitute_texts(script: Recording, controls: Controls) -> None:
    """Puts the new values into each action's subgoal, prediction and expected texts."""
    rewording = controls.rewording
    pairs = {old: new for edit in rewording.edits for old, new in rewording.pairs(edit).items() if old != new}
    entered = {each.old: each.new for each in script.parameters} | pairs
    unkept = {old: new for old, new in entered.items() if all(old != edit.old for edit in controls.kept)}
    # Another record has another title, so the recorded one's words may be anything.
    ids = [edit.old for edit in controls.named if is_identifier(edit.old)]
    lines = [line for line in "".join(controls.seen[-1:]).splitlines() if any(free_mentions(line, id) for id in ids)]
    names = [record.locator for move in script.moves for record in move.records if ids]
    about = {*re.findall(r"[^\W\d]{2,}", " ".join(lines + [f"{each.name} {each.context}" for each in names]))}
    either = dict.fromkeys([*about, *(edit.old for edit in controls.kept)], "…")
    for move in script.moves:
        move.subgoal = substitute(move.subgoal, unkept)
        move.outcome.appeared = [substitute(text, entered | either) for text in move.outcome.appeared]
        if pairs and move.prediction:
            told = ", ".join(f"{quoted(edit.new)} in place of {quoted(edit.old)}" for edit in rewording.edits)
            move.prediction = f"With {told}, as in the recorded run: {move.prediction}"


def stop_before_writing(moves: list[RecordedAction]) -> None:
    """Puts any doubt on the first action that writes, if that is earlier, so that no task is left half done."""
    if doubt := next((move.doubt for move in moves if move.doubt), ""):
        next(move for move in moves if move.doubt or _writes(move)).doubt = doubt


def _writes(move: RecordedAction) -> bool:
    return bool(move.outcome.write) and not move.sign_in
