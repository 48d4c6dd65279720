"""Points a step at the row, link or page of a new value. A control that only shares a value's name stays."""

import re
from urllib.parse import quote, unquote_plus

from ...actions import Step
from ...pages.observation import Locator
from ...text import quoted, words
from ...values.formats import same_value
from ...values.mentions import akin, free_mentions, is_labelled, is_short, mentions, substitute
from ..frames import is_identifier
from ..parts import NUMBERED
from ..recording import Parameter
from ..records import Record, is_shown
from .rebinding import COMMANDS, Edit, Rebinding, Unclear, doubting

_URL_PART = re.compile(r"(?<=[/=#])[^/?&=#]+")
_ORIGIN = re.compile(r"(?:\w+:)?//[^/?#]*")


def rebind_controls(path: Rebinding) -> None:
    for at, move in enumerate(path.moves):
        for step in move.action.steps:
            pairs = []
            with doubting(move):
                for name in ("element", "destination"):
                    if old := getattr(step, name):
                        setattr(step, name, new := _locator(old, step, at, path))
                        pairs.append((old.href, new.href) if str(old) == str(new) else (str(old), str(new)))
                if step.op == "goto" and (url := step.value):
                    step.value = _address(url, at, path)
                    pairs.append((url, step.value))
            path.script.parameters += [Parameter(move=at, where=step.op, old=a, new=b) for a, b in pairs if a != b]


def _locator(locator: Locator, step: Step, at: int, path: Rebinding) -> Locator:
    """Returns the locator for the new values, and adds to the action the other ways to recognise the element."""
    names, contexts, links, may_be_a_count = {}, {}, {}, False
    for edit, old, new in path.pairs:
        if old == new or _may_be_chance(edit, old, path.task):
            continue
        if free_mentions(locator.name, old) and _name_follows(edit, locator, step, at, path):
            names[old] = new
        if free_mentions(locator.context, old):
            contexts[old] = new
        is_id = not is_short(old) or _is_called_an_id(edit, locator.href, path.task)
        in_link = is_identifier(old) and _in_url(locator.href, {old: new}) != locator.href
        if in_link and (is_id or old in names | contexts):
            links[old], edit.is_linked = new, True
        if old in names | contexts | links:
            edit.named_at = edit.named_at if edit.is_named else at
            may_be_a_count |= not is_id
    if not (changes := names | contexts | links):
        return locator
    name, context = substitute(locator.name, names), substitute(locator.context, contexts)
    made = Locator(role=locator.role, name=name, context=context, password=locator.password)
    made.href = _in_url(locator.href, links) if links else ""
    said = _task_words_in(locator, changes, path.task) if may_be_a_count else []
    path.moves[at].records.append(Record(locator=made, link=made.href, words=said))
    return made


def _address(url: str, at: int, path: Rebinding) -> str:
    """Returns a `goto`'s URL with the new values in its path and query."""
    changes = {}
    for edit, old, new in path.pairs:
        if same_value(url, old) or _in_url(url, {old: new}) != url:
            if _may_be_chance(edit, old, path.task) or (is_short(old) and not _is_called_an_id(edit, url, path.task)):
                raise Unclear(f"it is not clear how {quoted(old)} is meant in {quoted(url)}")
            edit.named_at = edit.named_at if edit.is_named else at
            changes[old] = new
    return next((new for old, new in changes.items() if same_value(url, old)), None) or _in_url(url, changes)


def _is_called_an_id(edit: Edit, url: str, task: str) -> bool:
    """Returns whether the task calls a number an id, or puts it after a word of the URL, as in "issue 7"."""
    place, label = edit.place, "id no number " + re.sub(r"[\d_]", " ", url)
    return not place or task[: place.start].rstrip().endswith(("#", "№")) or is_labelled(task, place.span, label)


def _may_be_chance(edit: Edit, old: str, task: str) -> bool:
    """Returns whether the value names no record: it is a small number that was typed, or is in the task twice."""
    return is_short(old) and (bool(edit.inputs) or len(mentions(task, old)) > 1)


def _name_follows(edit: Edit, locator: Locator, step: Step, at: int, path: Rebinding) -> bool:
    """Returns whether a control whose name holds an old value takes the new one.

    If that was typed, it must be an echo.
    """
    if not edit.sent or is_identifier(edit.old):
        return True
    first, is_command = edit.sent[0], locator.role in COMMANDS
    namesake, until_typed = Locator(role=locator.role, name=locator.name), path.recorded.moves[: first.at + 1]
    if at > first.at and not any(is_shown(namesake, move.before) for move in until_typed):
        if is_command:
            path.moves[at].rivals.append(locator)
        return True
    for_a_field = edit.place and any(is_labelled(path.task, edit.place.span, each.label) for each in edit.sent)
    if (step.op != "click" and not locator.href) or (for_a_field and is_command and at >= first.at):
        edit.is_kept = True
        return False
    raise Unclear(f"{quoted(edit.old)} was entered in {first.field}, and is also in the name of {locator}")


def _task_words_in(locator: Locator, changes: dict[str, str], task: str) -> list[str]:
    """Returns the element's other words that the task has too. They tell a count of kettles from a row's number."""
    given, own = words(task).split(), words(f"{locator.name} {locator.context}").split()
    return [word for word in own if word not in changes and len(word) > 2 and any(akin(word, e) for e in given)]


def _in_url(url: str, changes: dict[str, str]) -> str:
    def replaced(part: re.Match[str]) -> str:
        text = unquote_plus(part[0])
        kind = NUMBERED.match(text)
        new = kind[0] + substitute(text[kind.end() :], changes) if kind else substitute(text, changes)
        return part[0] if new == text else quote(new, safe="")

    start = origin.end() if (origin := _ORIGIN.match(url)) else 0
    parts = [NUMBERED.sub("", part) for part in _URL_PART.findall(url[start:])]
    if twice := [old for old in changes if is_short(old) and parts.count(old) > 1]:
        raise Unclear(f"{quoted(twice[0])} is in {quoted(url)} more than once")
    return url[:start] + _URL_PART.sub(replaced, url[start:])
