"""The fields that a run's steps have changed on a page, each with the value before."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from pydantic import BaseModel, Field

from ..actions import FILLING_OPS, TICKED_ROLES, TYPING_OPS, Action, Step, values_after
from ..pages.observation import Locator, Observation
from ..secrets.secrets import HIDDEN, PLACEHOLDER
from ..text import words
from .guesses import PASSWORD, is_token

CHECKED, UNCHECKED = "checked", "unchecked"
_OPTION_ROLES = ("option", "menuitemradio")
_LISTED_ROLES = (*_OPTION_ROLES, "menuitem", "treeitem", "clickable")  # what a combobox's list may be made of


class Edit(BaseModel):
    """A field that the run has changed. A password or a secret is `HIDDEN`, and a box is `checked` or `unchecked`."""

    field: str  # its label
    before: str | None = None  # None if that is not known, or must not be shown
    after: str
    ticked: bool = False  # It is a box, so its values are no text of the page.
    # What the request has for the field, if that is something else.
    sent: str | None = Field(default=None, exclude_if=lambda sent: sent is None)


class Entry(NamedTuple):
    """An edit, with its element and the steps that made it."""

    edit: Edit
    element: Locator
    steps: list[Step]

    @property
    def is_text(self) -> bool:
        """Whether a request that carries it has to hold its very words. A choice may go as an id."""
        return self.steps[-1].op in TYPING_OPS and self.edit.after != HIDDEN and bool(words(self.edit.after))


def entries_of(earlier: Sequence[Step], action: Action, page: Observation) -> list[Entry]:
    """Returns each field that the earlier steps or the action have set, as it stands once the action is done."""
    entries: dict[str, Entry] = {}
    for found in _entered([*earlier, *action.steps], page):
        field = _as_named_now(found.element, page)
        entry = found._replace(element=field)
        key = field.field if field.role == "radio" and field.field else field.model_dump_json()
        if old := entries.pop(key, None):
            # A field that holds something else by now has been loaded anew, as in a dialog that serves many rows.
            goes_on = old.steps[-1].op == "insert" or words(entry.edit.before or "") == words(old.edit.after)
            entry.edit.before = old.edit.before if goes_on or old.edit.after == HIDDEN else entry.edit.before
            entry = entry._replace(steps=[*old.steps, *entry.steps])
        entries[key] = entry
    values = values_after(action, page)
    shown = (_without_secrets(_as_it_stands(entry, values, page)) for entry in entries.values())
    return [entry for entry in shown if not (entry.edit.ticked and entry.edit.before == entry.edit.after)]


def _entered(steps: Sequence[Step], page: Observation) -> Iterator[Entry]:
    for previous, step in pairwise([Step(op="wait"), *steps]):
        field, opener = step.element, previous.element
        if field and step.op in FILLING_OPS:
            yield Entry(Edit(field=_label(field), before=step.before, after=step.value or ""), field, [step])
        elif step.op != "click":
            continue
        elif field and field.role == "radio" and field.field:
            yield Entry(Edit(field=_legend(field, page), before=step.before, after=field.name), field, [step])
        elif field and field.role in TICKED_ROLES:
            after = UNCHECKED if step.before == CHECKED else CHECKED
            yield Entry(Edit(field=_label(field), before=step.before, after=after, ticked=True), field, [step])
        elif opener and (choice := _chosen(opener, step)):
            yield Entry(Edit(field=_label(opener), before=previous.before, after=choice), opener, [previous, step])


def _as_named_now(field: Locator, page: Observation) -> Locator:
    """Returns the field's locator on this page. More words may have come beside it, such as its row's buttons."""
    renamed = (line.locator for line in page.elements.values() if line.was(field))
    return field if page.matches(field) else next(renamed, field)


def _chosen(opener: Locator, click: Step) -> str:
    """Returns what a click chooses in a list that the page itself draws for the opener, or ""."""
    if opener.role == "combobox" and click.element is None:
        return click.value or ""
    roles = {"combobox": _LISTED_ROLES, "button": _OPTION_ROLES, "textbox": _OPTION_ROLES}.get(opener.role, ())
    return click.element.name if click.element and click.element.role in roles else ""


def _label(field: Locator) -> str:
    return field.name.rstrip(" :*") or field.role


def _legend(radio: Locator, page: Observation) -> str:
    """Returns the words just before a group of radio buttons, or else the group's name."""
    for above, line in pairwise(page.lines):
        if (line.role, line.field_name) == ("radio", radio.field):
            return (
                above.text.lstrip("# ").rstrip(" :*") if above.id is None and not above.table else ""
            ) or radio.field
    return radio.field


def _as_it_stands(entry: Entry, values: dict[str, str], page: Observation) -> Entry:
    """Returns the entry with what its field holds, since the page or a later step may have changed that."""
    edit, last, held = entry.edit, entry.steps[-1], values.get(str(entry.element), "").replace("\\n", "\n")
    if edit.ticked and page.matches(entry.element):
        edit.after = held or UNCHECKED
    elif held and last.op == "insert":
        edit.after = held
    elif held and last.op in FILLING_OPS and _letters(held) != _letters(edit.after.replace("\\n", "\n")):
        edit.before, edit.after = None, HIDDEN if PLACEHOLDER.search(edit.after) else held
    return entry


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text.casefold())


def _without_secrets(entry: Entry) -> Entry:
    edit, field = entry.edit, entry.element
    names = [field.field, field.name.replace(" ", "_")]
    is_private = any(PASSWORD.search(name) or is_token(name, edit.after) for name in names)
    if field.password or PLACEHOLDER.search(edit.after) or (is_private and entry.steps[-1].op in TYPING_OPS):
        edit.before, edit.after = None, HIDDEN
    return entry
