"""What an action changed, in a few short sentences. It stands in for a model's description in training data."""

import re
from collections import Counter
from collections.abc import Sequence
from urllib.parse import unquote, urlsplit

from ..text import as_data, quoted, shorten, without_clocks_and_tokens
from .observation import Line, Observation

MOST_CHANGES = 5
MOST_NAMED = 4
LONGEST_NAME, LONGEST_TEXT = 40, 80
FIELD_ROLES = ("textbox", "searchbox", "combobox", "listbox", "spinbutton", "slider", "checkbox", "radio", "switch")
NOUNS = dict.fromkeys(FIELD_ROLES, "field") | {"link": "link", "button": "button", "tab": "tab", "option": "option"}
NOUNS |= dict.fromkeys(("menuitem", "menuitemcheckbox", "menuitemradio"), "menu item")
STATES = ("checked", "unchecked", "expanded", "collapsed", "selected", "pressed", "disabled", "invalid")
OPPOSITES = {"selected": "no longer selected", "pressed": "no longer pressed", "disabled": "enabled"}


def describe_changes(before: Observation, after: Observation) -> list[str]:
    """Returns the differences between two pages, the most telling first. Clocks, focus and scrolling are none."""
    came, went = _only_in(after, before), _only_in(before, after)
    if before.document == after.document and before.scroll != after.scroll and any(each.gap for each in after.lines):
        came, went = [line for line in came if not line.away], []  # The far parts of a long page come and go.
    old, new = _address(before.url), _address(after.url)
    if old.partition("?")[0] != new.partition("?")[0]:
        parts = title_parts(after.title)
        title = " - ".join((parts[:-1] or parts)[:2])
        named = f"The page {quoted(title, LONGEST_TEXT)}" if title else "A page"
        return [f"{named} opens at {new}.", *_sentences("It shows", _content(came, parts)[::-1])]
    changes = [f"The address becomes {new}."] if old != new else []
    if before.document == after.document:
        changes += _edits(before, after)
        # An element that only has another name is one that changed.
        came = [line for line in came if line.id not in before.elements]
        went = [line for line in went if line.id not in after.elements]
    if after.cover and not before.cover:
        changes.append("A dialog or menu opens over the page.")
    elif before.cover and not after.cover:
        changes.append("The dialog or menu over the page closes.")
    shown = _content(came)
    changes += _sentences("The page now shows", shown[:1]) + _sentences("It also shows", shown[1:])
    changes += _sentences("It no longer shows" if came else "The page no longer shows", _content(went)[:1])
    if not (came or went) and _order(before) != _order(after) and sorted(_order(before)) == sorted(_order(after)):
        changes.append("The same items come in another order.")
    return changes[:MOST_CHANGES]


def _address(url: str) -> str:
    parts = urlsplit(url)
    query = "&".join(field for field in parts.query.split("&") if field.partition("=")[2])
    route = f"#{parts.fragment}" if parts.fragment.startswith(("/", "!/")) else ""
    return as_data(shorten(unquote((parts.path or "/") + route + (f"?{query}" if query else "")), 120))


def _key(line: Line) -> str:
    return str(line.identity()[:2])


def _order(page: Observation) -> list[str]:
    return [_key(line) for line in page.lines if not line.gap]


def _only_in(page: Observation, other: Observation) -> list[Line]:
    """Returns the named lines that the other page lacks. Of look-alikes, those that it has too come off first."""
    left, same_ids = Counter(_order(other)), page.document == other.document
    kept_first = sorted(enumerate(page.lines), key=lambda each: not (same_ids and each[1].id in other.elements))
    found = []
    for index, line in kept_first:
        left[_key(line)] -= 1
        if left[_key(line)] < 0 and any(map(str.isalnum, without_clocks_and_tokens(line.text))):
            found.append(index)
    return [page.lines[index] for index in sorted(found)]


def _edits(before: Observation, after: Observation) -> list[str]:
    """Returns a sentence for each element that stayed, and has another name, value or state."""
    edits = []
    for number, line in after.elements.items():
        if (old := before.elements.get(number)) is None or old.role != line.role or line.role == "pane":
            continue
        now = [f"is now {state}" for state in STATES if state in line.states and state not in old.states]
        now += [f"is {said}" for state, said in OPPOSITES.items() if state in old.states and state not in line.states]
        if {"expanded", "collapsed"} & (set(line.states) - set(old.states)):
            now = now[:1]  # An open menu is often styled as selected too.
        if line.role in FIELD_ROLES and (line.value or "") != (old.value or ""):
            now.insert(0, f"now holds {quoted(line.value, LONGEST_TEXT)}" if line.value else "is now empty")
        if _key(old) != _key(line):
            now.append(f"now reads {quoted(line.text, LONGEST_NAME)}")
        if now:
            noun = line.role if line.role in NOUNS else "control"
            edits.append(f"The {noun} {quoted(old.text, LONGEST_NAME)} {' and '.join(now)}.")
    return edits[:2]


def _content(lines: Sequence[Line], said: Sequence[str] = ()) -> list[str]:
    """Returns up to two phrases: the lines' headings and main text, unless `said` already, and their controls."""
    headings = [line.text.lstrip("# ") for line in lines if line.id is None and line.text.startswith("#")]
    known = {text.casefold() for text in (*headings, *said)}
    texts = [line for line in lines if line.id is None and line.text.lstrip("# ").casefold() not in known]
    texts = [line for line in texts if not (line.sketch or line.clocks or line.text.startswith("…"))]
    # A message comes before a sentence, and that before a table's row or a label.
    texts.sort(key=lambda line: (not line.fleeting, line.text.startswith("|") or len(line.text) < 12))
    headings = [text for text in headings if text.casefold() not in map(str.casefold, said)]
    words = [_listed("heading", headings, 2)] if headings else []
    words += [f"the text {quoted(texts[0].text, LONGEST_TEXT)}"] if texts else []
    groups: dict[str, list[str]] = {}
    for line in lines:
        if line.id is not None and line.role != "pane":
            groups.setdefault(NOUNS.get(line.role, "item"), []).append(line.text)
    largest = sorted(groups, key=lambda noun: (noun != "field", -len(set(groups[noun]))))[:2]
    controls = [_listed(noun, groups[noun], MOST_NAMED - place) for place, noun in enumerate(largest)]
    return [" and ".join(parts) for parts in (controls, words) if parts]


def _listed(noun: str, names: Sequence[str], most: int) -> str:
    distinct = list(dict.fromkeys(names))
    shown = ", ".join(quoted(name, LONGEST_NAME) for name in distinct[:most])
    return f"the {noun}{'s' if len(distinct) > 1 else ''} {shown}{' etc.' if len(distinct) > most else ''}"


def _sentences(start: str, phrases: Sequence[str]) -> list[str]:
    return [f"{start} {phrase.removesuffix('.')}." for phrase in phrases]


def title_parts(title: str) -> list[str]:
    """Returns the parts of a title such as "Orders | Dashboard | Shop", which usually ends in the site's name."""
    return [part for each in re.split(r"\s[|·•»:/\u2013\u2014-]+(?:\s|$)", title) if (part := each.strip())]
