"""Points a step at the row, link or page of a new value. A control that only shares a value's name stays."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import quote, unquote_plus

from ...actions import Step
from ...pages.observation import Locator
from ...text import quoted, words
from ..expected import NUMBERED
from ..formats import same_value
from ..frames import is_identifier
from ..mentions import akin, free_mentions, is_labelled, is_short, mentions, substitute
from ..recording import RecordedAction
from ..records import Record
from .edits import COMMANDS, Edit, Rewording
from .entries import Entry
from .values import Doubt

_URL_PART = re.compile(r"(?<=[/=#])[^/?&=#]+")
_ORIGIN = re.compile(r"(?:\w+:)?//[^/?#]*|")


@dataclass
class Controls:
    rewording: Rewording
    carriers: dict[Edit, list[Entry]]
    seen: Sequence[str]  # for each action, the text of all the pages before it
    named: dict[Edit, int] = field(default_factory=dict)  # the edits that a control or a URL carries, and from where
    linked: set[Edit] = field(default_factory=set)  # those that a URL carries
    kept: set[Edit] = field(default_factory=set)  # those whose old value a control keeps as its name

    def rebind(self, locator: Locator, step: Step, move: RecordedAction, number: int) -> Locator:
        """Returns the locator for the new values, and adds to the action the other ways to recognise the element."""
        names, contexts, links, may_be_a_count = {}, {}, {}, False
        for edit in self.rewording.edits:
            for old, new in self.rewording.pairs(edit).items():
                if old == new or (is_short(old) and not self._names_a_record(edit, old)):
                    continue
                if free_mentions(locator.name, old) and self._follows(edit, locator, step, move, number):
                    names[old] = new
                if free_mentions(locator.context, old):
                    contexts[old] = new
                in_link = is_identifier(old) and _in_url(locator.href, {old: new}) != locator.href
                if in_link and (not is_short(old) or old in names | contexts or self._is_an_id(edit, locator.href)):
                    links[old] = new
                    self.linked.add(edit)
                if old in names | contexts | links:
                    self.named.setdefault(edit, number)
                    may_be_a_count |= is_short(old) and not self._is_an_id(edit, locator.href)
        if not (changes := names | contexts | links):
            return locator
        name, context = substitute(locator.name, names), substitute(locator.context, contexts)
        made = Locator(role=locator.role, name=name, context=context, password=locator.password)
        made.href = _in_url(locator.href, links) if links else ""
        said = self._task_words_in(locator, changes) if may_be_a_count else []
        move.records.append(Record(locator=made, link=made.href, words=said))
        return made

    def rebind_url(self, url: str, number: int) -> str:
        """A `goto`'s URL with the new values in its path and query."""
        changes = {}
        for edit in self.rewording.edits:
            for old, new in self.rewording.pairs(edit).items():
                if same_value(url, old) or _in_url(url, {old: new}) != url:
                    if is_short(old) and not (self._names_a_record(edit, old) and self._is_an_id(edit, url)):
                        raise Doubt(f"it is not clear how {quoted(old)} is meant in {quoted(url)}")
                    self.named.setdefault(edit, number)
                    changes[old] = new
        return next((new for old, new in changes.items() if same_value(url, old)), None) or _in_url(url, changes)

    def _is_an_id(self, edit: Edit, url: str) -> bool:
        """Whether the task calls a number an id, or puts it after a word of the URL, as in "issue 7"."""
        task, place, label = self.rewording.task, edit.place, "id no number " + re.sub(r"[\d_]", " ", url)
        return not place or task[: place.start].rstrip().endswith(("#", "№")) or is_labelled(task, place.span, label)

    def _names_a_record(self, edit: Edit, old: str) -> bool:
        """Whether a small number may name a record. If it was typed, or is in the task twice, it may be chance."""
        return not self.carriers[edit] and len(mentions(self.rewording.task, old)) < 2

    def _follows(self, edit: Edit, locator: Locator, step: Step, move: RecordedAction, number: int) -> bool:
        """Whether a control whose name holds an old value takes the new one. If typed, it must be an echo."""
        typed = [entry for entry in self.carriers[edit] if entry.is_sent]
        if not typed or is_identifier(edit.old):
            return True
        first = min(entry.move for entry in typed)
        if number > first and f"] {locator.role} {quoted(locator.name)}" not in self.seen[first]:
            move.rivals += [locator] * (locator.role in COMMANDS)
            return True
        task, place = self.rewording.task, edit.place
        for_a_field = place and any(is_labelled(task, place.span, entry.label) for entry in typed)
        if (step.op != "click" and not locator.href) or (for_a_field and locator.role in COMMANDS and number >= first):
            self.kept.add(edit)
            return False
        raise Doubt(f"{quoted(edit.old)} was entered in {typed[0].field}, and is also in the name of {locator}")

    def _task_words_in(self, locator: Locator, changes: dict[str, str]) -> list[str]:
        """Returns the element's other words that the task has too. They tell a count of kettles from a row's number."""
        given, own = words(self.rewording.task).split(), words(f"{locator.name} {locator.context}").split()
        return [word for word in own if word not in changes and len(word) > 2 and any(akin(word, e) for e in given)]


def _in_url(url: str, changes: dict[str, str]) -> str:
    def replaced(part: re.Match[str]) -> str:
        text = unquote_plus(part[0])
        kind = NUMBERED.match(text)
        new = kind[0] + substitute(text[kind.end() :], changes) if kind else substitute(text, changes)
        return part[0] if new == text else quote(new, safe="")

    origin = _ORIGIN.match(url)
    start = origin.end() if origin else 0
    parts = [NUMBERED.sub("", part) for part in _URL_PART.findall(url[start:])]
    if twice := [old for old in changes if is_short(old) and parts.count(old) > 1]:
        raise Doubt(f"{quoted(twice[0])} is in {quoted(url)} more than once")
    return url[:start] + _URL_PART.sub(replaced, url[start:])
