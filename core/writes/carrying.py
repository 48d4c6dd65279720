"""Which of a page's edits a write carries, and which are left for a later one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit

from ..actions import Action, Step
from ..pages.observation import Locator, Observation
from ..secrets.secrets import HIDDEN
from ..text import shorten, words
from . import naming
from .bodies import Fields
from .edits import Edit, Entry, entries_of
from .hold import Hold, main_requests
from .redacted import LONGEST_VALUE
from .typed import Typed, carries, compare, edits_in

LOOKED_FOR = 200  # characters of a text, since the record of a request has only the start of a long one


@dataclass(frozen=True)
class Unsaved:
    """The steps on a page from before its last commit whose edits no button has saved yet."""

    page: tuple[str, str] = ("", "")  # its document and its URL
    steps: list[Step] = field(default_factory=list)
    # These have sent themselves. That may have been a save, or only a way to refresh the form.
    self_sent: list[Step] = field(default_factory=list)

    def on(self, page: Observation) -> "Unsaved":
        return self if self.page == (page.document, page.url) else Unsaved()


@dataclass(frozen=True)
class EditedPage:
    """The page on which an action began, and the steps that had been taken on it."""

    page: Observation
    steps: Sequence[Step]  # since it was loaded, or since the last commit
    unsaved: Unsaved

    def in_words(self, action: Action, hold: Hold, scrub: Callable[[str], str]) -> tuple[str, list[Edit]]:
        """Returns the record that the action's write is about, and the edits that it carries."""
        entries, fields = self._carried(action, hold), _fields(hold, self.page)
        control = _control(action, entries)
        clicked = [step.element for step in (*self.steps, *action.steps[:-1]) if step.op == "click" and step.element]
        openers = [each for each in clicked if all(each != entry.element for entry in entries)]
        edits = []
        for entry in entries:
            texts = {"before": entry.edit.before, "after": entry.edit.after, "sent": self._sent_instead(entry, fields)}
            texts["field"] = naming.label_of(entry, control, self.page)
            shown = {name: text and shorten(scrub(text), LONGEST_VALUE) for name, text in texts.items()}
            edits.append(entry.edit.model_copy(update=shown))
        return scrub(naming.record_of(control, entries, openers, self.page)), edits

    def left_by(self, action: Action, hold: Hold, accepted: bool, now: Observation) -> Unsaved:
        """Returns what is unsaved after the action's commit."""
        steps, self_sent = [*self.unsaved.steps, *self.steps, *action.steps], self.unsaved.self_sent
        if not accepted:  # A form that was turned down may come back as a new page.
            still_there = [step for step in steps if step.element and now.matches(step.element)]
            return Unsaved((now.document, now.url), still_there, self_sent)
        entries = self._carried(action, hold)
        sent = [step for entry in entries for step in entry.steps]
        steps, self_sent = ([step for step in each if step not in sent] for each in (steps, self_sent))
        self_sent += sent if _is_edit(action, entries) else []
        return Unsaved((self.page.document, self.page.url), steps, self_sent)

    def _carried(self, action: Action, hold: Hold) -> list[Entry]:
        earlier, fields = [*self.unsaved.steps, *self.steps], _fields(hold, self.page)
        entries = entries_of(earlier, action, self.page)
        if not _is_edit(action, entries):
            again = [step for step in self.unsaved.self_sent if step.element and _named(step.element, fields)]
            entries = entries_of([*again, *earlier], action, self.page) if again else entries
        control = _control(action, entries)
        if not hold.requests:
            return [each for each in entries if not self._is_apart(each.element, control, hold)]
        texts = [each for each in entries if each.is_text and self._has_text(each, control, hold)]
        # A choice, a box or an emptied field leaves no words to look for. It goes with the rest of its form.
        typed = [each for each in entries if each.is_text and edits_in(each.steps)]
        left_out = not texts and any(not self._is_apart(each.element, control, hold) for each in typed)

        def is_carried(entry: Entry) -> bool:
            if entry.is_text or entry.element == control:
                return entry in texts or (entry.element == control and _is_edit(action, entries))
            if self._is_apart(entry.element, control, hold):
                return bool(_named(entry.element, fields)) and not (control and control.context)
            return bool(_named(entry.element, fields) or (fields and not left_out))

        return list(filter(is_carried, entries))

    def _has_text(self, entry: Entry, control: Locator | None, hold: Hold) -> bool:
        fields, text = _fields(hold, self.page), entry.edit.after
        if _named(entry.element, fields) and not self._is_apart(entry.element, control, hold):
            return True
        is_there = any(carries(each.as_request(), [text[:LOOKED_FOR]]) for each in hold.requests)
        return is_there or "" in compare([Typed(entry.element, text, True, False)], fields, "").values()

    def _is_apart(self, element: Locator, control: Locator | None, hold: Hold) -> bool:
        """Returns whether a field is known to be in another form or another row than the control."""
        rows = {naming.row_of(each, self.page) for each in (element, control) if each}
        return str(element) in hold.other_forms or len(rows - {""}) > 1

    def _sent_instead(self, entry: Entry, fields: Fields) -> str | None:
        """Returns the request's value for the field, if that is another text or the label of another option."""
        sent, after = next(iter(_named(entry.element, fields)), None), entry.edit.after
        if sent is None or HIDDEN in (sent, after) or len(after) > LONGEST_VALUE:
            return None
        if entry.is_text and entry.element.role != "combobox":
            found = compare([Typed(entry.element, after, True)], fields, "")
            return sent if any(found.values()) and words(after) not in map(words, sent.split(", ")) else None
        options = {words(option) for line in self.page.matches(entry.element) for option in line.options}
        is_other = words(sent) in options - {words(after), ""} and not sent.isdecimal()  # A number may be an id.
        return sent if is_other or (sent and not after) else None


def _is_edit(action: Action, entries: Sequence[Entry]) -> bool:
    """Returns whether the action's last step changes a field."""
    return any(entry.steps[-1:] == action.steps[-1:] for entry in entries)


def _control(action: Action, entries: Sequence[Entry]) -> Locator | None:
    """Returns the element that sends the write. For an option, that is the field whose list it is in."""
    own = (entry.element for entry in entries if entry.steps[-1:] == action.steps[-1:])
    return next(own, action.steps[-1].element if action.steps else None)


def _fields(hold: Hold, page: Observation) -> Fields:
    requests = main_requests(hold.requests, page.url)
    return [pair for each in requests for pair in (*each.fields.items(), *parse_qsl(urlsplit(each.url).query, True))]


def _named(element: Locator, fields: Fields) -> list[str]:
    """Returns the values that are sent under the element's own name."""
    return [value for name, value in fields if element.field and element.field in (name, name.rpartition(".")[2])]
