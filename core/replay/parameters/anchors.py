"""Reads from the recorded pages what has to be true of the new ones: whose control it is, and in what state."""

from collections.abc import Mapping, Sequence
from itertools import takewhile

from ...pages.observation import Line, Locator
from ...text import words
from ...values.mentions import free_mentions, is_short, substitute
from ..frames import frame_of
from ..recording import RecordedAction, ends_of
from ..records import NAMING, Anchor, Record, fitting, setting_of
from .aftermath import Anchored, aftermath_of, confirmation
from .expecting import expected_lines
from .rebinding import Input, Rebinding

NEAREST = 6  # lines between a control that has no look-alike and the line that says whose it is
MOST_ANCHORS = 8


def add_page_checks(path: Rebinding) -> set[str]:
    """Gives each action the checks of its pages. Returns the old values whose new ones some page has to show."""
    given = {each.old: each.new for each in path.inputs if each.places and not each.move.sign_in}
    given |= {old: new for _, old, new in path.pairs if old}
    fixed_words, checked, about = substitute(path.task, dict.fromkeys(given, "…")), set[str](), list[str]()
    for at, (then, move) in enumerate(zip(path.recorded.moves, path.moves, strict=True)):
        if not then.sign_in:
            values, naming = _naming_values(at, path), [line for line in then.before if line.role in NAMING]
            used = _anchored_steps(then, move, values)
            move.records = [each.now for each in used]
            if not any(record.in_row for record in move.records):
                move.anchors = [anchor for line in naming if (anchor := Anchor.of(line, values))][:MOST_ANCHORS]
            checked |= {old for old in values if any(frame_of(line, {old: old}) for line in naming)}
            about += [text for each in used if each.at is not None for text in each.then.about(then.before, each.at)]
            if then.after:
                move.untouched = _untouched(then.before, fixed_words, used)
                sender = used[-1] if then.action.steps[-1].element else None
                move.aftermath = aftermath_of(then, move, sender, given, about)
        move.outcome.appeared = confirmation(move.outcome.appeared, path, about)
    path.script.expected_lines = expected_lines(path, given, about)
    return checked


def _naming_values(at: int, path: Rebinding) -> dict[str, str]:
    """Returns the values that may name a record on an action's page: a control has had them, or a search."""

    def may_have_searched(typed: Input) -> bool:
        if typed.step.op != "type" or typed.move.sign_in or typed.at >= at:
            return False
        then, now = ([line.text for line in path.recorded.moves[each].before] for each in (typed.at, at))
        is_sent = any(move.requests for move in path.moves[typed.at : at])
        return (then != now or not now) and not (is_sent and is_short(typed.old))

    values = {each.old: each.new for each in path.inputs if each.places and may_have_searched(each)}
    for edit, old, new in path.pairs:
        is_named = edit.named_at == at or (edit.named_at in range(at) and not edit.is_linked)
        if not edit.is_kept and (is_named or any(map(may_have_searched, edit.inputs))):
            values[old] = new
    return {old: new for old, new in values.items() if old and new}


def _anchored_steps(then: RecordedAction, move: RecordedAction, values: Mapping[str, str]) -> list[Anchored]:
    """Returns the elements of `move`, which is `then` with the new values, each tied to the line that names it."""
    found, lines = [], then.before
    for recorded, step in zip(then.action.steps, move.action.steps, strict=True):
        for was, locator in zip(ends_of(recorded), ends_of(step), strict=True):
            if was and locator:
                alike = fitting(was, lines)
                at = next((at for at in alike if lines[at].id == recorded.target), alike[0] if alike else None)
                found.append(_anchored(was, move.record_of(locator), lines, at, values))
    return found


def _anchored(was: Locator, now: Record, lines: list[Line], at: int | None, values: Mapping[str, str]) -> Anchored:
    control = Line(was.name, 0, was.role) if at is None else lines[at]
    in_name = was.name != now.locator.name
    in_row = in_name or any(free_mentions(control.context, old) for old in values)
    naming, offset = control if in_name else None, 0
    if not in_name and at is not None and (far := _naming_line(lines, at, values, in_row)) is not None:
        between = lines[at + 1 : far + 1] if far > at else lines[far:at]
        naming, offset = lines[far], sum(line.role == lines[far].role for line in between) * (1 if far > at else -1)
    now.in_row = in_row or bool(now.link)
    now.setting = None if at is None or control.options else setting_of(control)
    then = Record(locator=was, in_row=now.in_row)
    if naming:
        then.anchor = Anchor.of(naming, {old: old for old in values}, offset)
        now.anchor = Anchor.of(naming, values, offset)
    return Anchored(then, now, at)


def _naming_line(lines: list[Line], at: int, values: Mapping[str, str], in_row: bool) -> int | None:
    """Returns the index of the line that says whose control the one at `at` is, if a value does say so."""
    control = lines[at]
    own = {*words(f"{control.context} {control.text}").split()}

    def is_near(index: int) -> bool:
        line = lines[index]
        if (line.role, line.text) == (control.role, control.text):
            return False
        if not in_row:
            return abs(index - at) <= NEAREST or (index < at and all(each.id for each in lines[index + 1 : at]))
        return line.id is not None or {*words(line.text).split()} <= own

    near = [*takewhile(is_near, range(at - 1, -1, -1)), *takewhile(is_near, range(at + 1, len(lines)))]
    # A table's row comes before its controls, and says in which column the value stands.
    if (row := next((index for index in near if lines[index].id is None), at)) < at and lines[row].table:
        near = [row]
    named = [index for index in near if lines[index].role in NAMING and frame_of(lines[index], values)]
    named = [index for index in named if not in_row or {*words(lines[index].text).split()} <= own]
    return min(named, key=lambda index: abs(index - at), default=None)


def _untouched(lines: list[Line], task: str, used: Sequence[Anchored]) -> list[Record]:
    """Returns the controls that no step used, since they were right as they stood.

    Those are the ones that the task names, and a form's boxes. A list's boxes belong to other records.
    """
    said, touched, is_list = f" {words(task)} ", {each.at for each in used}, any(each.now.in_row for each in used)

    def counts(line: Line) -> bool:
        is_named = any(name and f" {name} " in said for name in map(words, (line.text, line.value or "")))
        return is_named or not (line.options or is_list)

    others = (line for at, line in enumerate(lines) if at not in touched and not line.context and setting_of(line))
    return [Record(locator=line.locator, setting=setting_of(line)) for line in others if counts(line)]
