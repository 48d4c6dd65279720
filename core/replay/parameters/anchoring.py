"""Reads from the recorded pages what has to be true of the new ones: whose control it is, and in what state."""

from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from ...pages.observation import Line, Locator
from ...text import words
from ..frames import frame_of
from ..mentions import free_mentions, is_short, substitute
from ..recording import Aftermath, RecordedAction, Views, ends_of
from ..records import Anchor, Effect, Record, fitting, setting_of

Values = Mapping[str, str]  # the new value for each old one
NEAREST = 6  # lines between a control that has no look-alike and the line that says whose it is
MOST_ANCHORS = 8
NAMING = ("", "link", "clickable", "option", "checkbox", "radio", "treeitem")  # roles whose text may name a record


class Anchored(NamedTuple):
    """A step's element, as the recorded page had it and as the new one has to."""

    then: Record
    now: Record
    at: int | None  # None if the recorded page is not known


def anchor_steps(then: RecordedAction, move: RecordedAction, lines: list[Line], values: Values) -> list[Anchored]:
    """Gives `move`, which is `then` with the new values, the checks of its page. `values` may name a record there."""
    found = []
    for recorded, step in zip(then.action.steps, move.action.steps, strict=True):
        for was, locator in zip(ends_of(recorded), ends_of(step), strict=True):
            if was and locator:
                alike = fitting(was, lines)
                at = next((at for at in alike if lines[at].id == recorded.target), alike[0] if alike else None)
                found.append(_anchored(was, move.record_of(locator), lines, at, values))
    move.records = [each.now for each in found]
    if not any(each.now.in_row for each in found):
        anchors = (_anchor(line, values) for line in lines if line.role in NAMING)
        move.anchors = [each for each in anchors if each.frame][:MOST_ANCHORS]
    return found


def _anchored(was: Locator, now: Record, lines: list[Line], at: int | None, values: Values) -> Anchored:
    control, then = Line(was.name, 0, was.role) if at is None else lines[at], Record(locator=was)
    in_name = was.name != now.locator.name
    in_row = in_name or any(free_mentions(control.context, old) for old in values)
    then.in_row = now.in_row = in_row or bool(now.link)
    if in_name:
        then.anchor, now.anchor = _anchor(control, _same(values)), _anchor(control, values)
    elif at is not None and (far := _naming_line(lines, at, values, in_row)) is not None:
        between = lines[at + 1 : far + 1] if far > at else lines[far:at]
        offset = sum(line.role == lines[far].role for line in between) * (1 if far > at else -1)
        then.anchor, now.anchor = _anchor(lines[far], _same(values), offset), _anchor(lines[far], values, offset)
    if now.anchor and not now.anchor.frame:
        then.anchor = now.anchor = None
    now.setting = None if at is None or control.options else setting_of(control)
    return Anchored(then, now, at)


def _naming_line(lines: list[Line], at: int, values: Values, in_row: bool) -> int | None:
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


def _anchor(line: Line, values: Values, offset: int = 0) -> Anchor:
    frame = frame_of(line, values)
    shown = next((new for old, new in values.items() if free_mentions(line.text, old)), "") if frame else ""
    return Anchor(role=line.role, frame=frame, shown=shown, offset=offset)


def _same(values: Values) -> Values:
    return {old: old for old in values}


def untouched_controls(lines: list[Line], task: str, used: Sequence[Anchored]) -> list[Record]:
    """Returns the controls that no step used, since they were right as they stood.

    Those are the ones that the task names, and a form's boxes. A list's boxes belong to other records.
    """
    said, touched, is_list = f" {words(task)} ", {each.at for each in used}, any(each.now.in_row for each in used)

    def counts(line: Line) -> bool:
        is_named = any(name and f" {name} " in said for name in map(words, (line.text, line.value or "")))
        return is_named or not (line.options or is_list)

    others = (line for at, line in enumerate(lines) if at not in touched and not line.context and setting_of(line))
    return [Record(locator=line.locator, setting=setting_of(line)) for line in others if counts(line)]


def note_aftermath(
    move: RecordedAction, view: Views, sender: Anchored | None, values: Values, about: list[str]
) -> None:
    """Notes what the recorded write did to the page. `about` is what the pages have said of the recorded record."""
    changed = {old: new for old, new in values.items() if new and old != new}
    earlier, lines = {line.text for line in view.before}, [line for line in view.after if line.role in NAMING]
    appeared = [line for line in lines if line.text not in earlier]
    spelt = [old for old in changed if not is_short(old) and any(old in line.text for line in appeared)]
    made = Aftermath(texts=[line.text for line in lines], old=[*values, *about], new=[*values.values()])
    move.aftermath, made.shown = made, [changed[old] for old in spelt]
    for line in (each for each in appeared if spelt and all(old in each.text for old in changed)):
        if (own := _anchor(line, _same(values))).frame and not any(map(own.fits, view.before)):
            made.listed = _anchor(line, values)
    if sender is None or sender.at is None:
        return
    then, now = sender.then, sender.now
    left = then.indexes(view.after)
    if len(left) == 1:
        made.control = now.model_copy(
            update={"setting": None if now.setting is None else setting_of(view.after[left[0]])}
        )
        if then.anchor or move.anchors:
            pairs = zip(then.texts(view.before, sender.at), then.texts(view.after, left[0]), strict=False)
            effects = (
                Effect.of(place, was, substitute(text, changed))
                for place, (was, text) in enumerate(pairs)
                if was != text
            )
            now.effects = [each for each in effects if each.added or each.removed]
    elif not left and then.anchor and then.anchor.offset:
        made.control, made.control_is_gone = now, True
