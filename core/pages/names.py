"""Which elements a name stands for. A step is performed only if there is exactly one, so nothing here guesses."""

import re
import unicodedata

from pydantic import BaseModel

from ..text import one_line, quoted, words
from .observation import Line, Observation

MOST_NEAR = 5
_LISTS = ("combobox", "listbox")
_FIELDS = ("textbox", "searchbox", "spinbutton", "slider", "combobox")
_ROLES = (
    *(*_FIELDS, "listbox", "button", "link", "checkbox", "radio", "switch", "tab", "option", "treeitem", "canvas"),
    *("menuitem", "menuitemcheckbox", "menuitemradio", "clickable", "hoverable", "draggable", "dropzone", "pane"),
)
_GROUPED = ("option", "checkbox", "radio", "switch")  # may have their group or column before their name
_QUOTED = r""""(?:[^"\\]|\\.)*"|'.*?'"""
_SPELT = re.compile(rf"(?:((?i:{'|'.join(_ROLES)}))\s+)?({_QUOTED})(?:\s+in\s+({_QUOTED}))?")
_ESCAPE = re.compile(r"""\\(["'\[\]]|\\(?=\\*(?:"|$)))""")
# Arrows, shapes, emoji and the private characters of icon fonts.
_ICONS = "«»‹›\u2190-\u21ff\u2300-\u23ff\u25a0-\u27bf\u2b00-\u2bff\ue000-\uf8ff\ufe0f\U0001f000-\U0001faff"  # noqa: RUF001
# Any other sign is a mark only if a space sets it apart: "+ Add" is "Add", but "C++" is not "C", nor "< 5" "5".
_MARKS = re.compile(rf"^(?:[{_ICONS}\s]|[^\w\s]+\s(?!\d))+|(?:(?<!\d)\s[^\w\s]+|[{_ICONS}\s])++$")
_JOINER = re.compile(r"(?<=\w)(?:[-.@/'](?=\w)|[+#]+)|(?<=\d):(?=\d)")


class Name(BaseModel):
    """A step's target in words: an element's name, and perhaps its role and some words of its row or section."""

    text: str
    role: str = ""
    within: str = ""

    def __str__(self) -> str:
        return " ".join(filter(None, [self.role, quoted(self.text), self.within and f"in {quoted(self.within)}"]))


def parse_name(given: str) -> Name:
    """Returns the name, in parts only if it is spelt like an element's line: `button "Edit" in "Invoice 17"`."""
    if not (spelt := _SPELT.fullmatch(one_line(given))):
        return Name(text=one_line(given))
    text, within = (_ESCAPE.sub(r"\1", (part or "")[1:-1]) for part in spelt.group(2, 3))
    return Name(text=text, role=(spelt[1] or "").lower(), within=within)


def fitting(page: Observation, op: str, name: Name) -> list[Line]:
    """Returns the elements that have the whole name and that the op can act on, one for each thing that they do."""
    found = [
        line
        for line in _reachable(page)
        if _takes(op, line)
        and name.role in ("", line.role)
        and _is_called(line, name.text)
        and _is_in(line, name.within)
    ]
    numbers = {line.id for line in found}
    distinct: dict[object, Line] = {}
    for line in found:
        if line.stands_for not in numbers:
            distinct.setdefault(line.href or line.id, line)
    return list(distinct.values())


def nearest(page: Observation, op: str, name: Name) -> list[Line]:
    """Returns a few elements whose names have words in common with the name, to be shown when none fits."""
    wanted = set(words(name.text).split())

    def likeness(line: Line) -> float:
        own = set(words(line.text).split())
        holds = _folded(name.text) in _folded(line.text)
        return holds + len(wanted & own) / max(len(wanted | own), 1)

    near = [line for line in _reachable(page) if likeness(line)]
    near.sort(key=lambda line: (not _takes(op, line), -likeness(line), not _is_in(line, name.within)))
    return near[:MOST_NEAR]


def _reachable(page: Observation) -> list[Line]:
    return [line for line in page.elements.values() if not line.behind]


def _takes(op: str, line: Line) -> bool:
    if op in ("type", "insert", "select_text"):
        return line.role in _FIELDS and not line.options
    if op == "select":
        return line.role in _LISTS
    if op == "upload":
        return line.role in ("button", "dropzone", "clickable")
    return line.role != "pane" or op in ("scroll", "collect")


def _folded(text: str) -> str:
    return one_line(unicodedata.normalize("NFKC", text)).casefold().replace("\u2019", "'")


def _is_called(line: Line, text: str) -> bool:
    own, wanted = _folded(line.text), _folded(text)
    worded = " ".join(word for word in line.text.split() if word not in line.glyphs)
    spellings = [own, _MARKS.sub("", _folded(worded)), own.rpartition(" > ")[2] if line.role in _GROUPED else own]
    return own == wanted or (_bare(wanted) != "" and _bare(wanted) in map(_bare, spellings))


def _bare(label: str) -> str:
    return label.rstrip(' :*."').lstrip('* "')


def _is_in(line: Line, within: str) -> bool:
    """Returns whether the words are those that the element's line shows, or stand in its own row or section."""
    if not within or _folded(within) == _folded(line.shown_context):
        return True
    cells = [_whole_words(cell) for cell in within.split("|") if cell.strip()]
    around = [_whole_words(text) for text in line.around]
    return bool(cells) and all(cell.strip() and any(cell in text for text in around) for cell in cells)


def _whole_words(text: str) -> str:
    """Returns the words between spaces. An address, a date or a code such as "A-17" is one word."""
    joined = _JOINER.sub(lambda sign: f"_{sign[0].encode().hex()}_", _folded(text))
    return f" {words(joined)} "
