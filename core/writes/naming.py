"""Names the record that a write is about, and the fields that it changes, as the page does."""

import re
from collections.abc import Sequence
from itertools import takewhile
from urllib.parse import urlsplit

from ..pages.observation import Line, Locator, Observation
from ..text import shorten
from .edits import Entry

LONGEST_NAME = 100
_HEADING = re.compile(r"(#{1,6}) (.+)")
_ASIDE = re.compile(r"\(image: [^)]*\) ?| \^[^\d\s]+(?!\S)")  # how a page's lines give a picture, and a raised badge


def record_of(control: Locator | None, entries: Sequence[Entry], clicked: Sequence[Locator], page: Observation) -> str:
    """Returns the control's row, or its dialog, or the page's heading. `clicked` may have opened that dialog."""
    at = position(control, page)
    if control and (row := row_of(control, page)):
        return row
    if control and control.context and all(_goes_with(each.element, control, page) for each in entries):
        return _brief(control.context)
    layer = layer_at(page, at)
    texts = [line.text for line in layer if line.id is None and not line.fleeting]
    opener = next((row_of(each, page) or _brief(each.context) for each in reversed(clicked) if each.context), "")
    dialog = [*[heading[2] for text in texts if (heading := _HEADING.fullmatch(text))][:1], opener if layer else ""]
    asked = "" if entries else " ".join(texts)
    return _brief(" > ".join(filter(None, dialog)) or asked or _heading(page, at))


def label_of(entry: Entry, control: Locator | None, page: Observation) -> str:
    """Returns a field's label, after the words of its row if that is not the control's."""
    field = entry.element
    if control and _goes_with(field, control, page):
        return entry.edit.field
    return ", ".join(filter(None, [row_of(field, page) or _brief(field.context), entry.edit.field]))


def _goes_with(field: Locator, control: Locator, page: Observation) -> bool:
    """Returns whether both are in one row, or outside a table whether the page has a control for each such field."""
    if any(rows := [row_of(each, page) for each in (field, control)]):
        return rows[0] == rows[1]
    return _look_alikes(field, page) == _look_alikes(control, page)


def _look_alikes(element: Locator, page: Observation) -> int:
    return sum(line.role == element.role and line.locator.name == element.name for line in page.elements.values())


def row_of(element: Locator, page: Observation) -> str:
    """Returns the cells of the table's row that holds the element, or ""."""
    at = position(element, page)
    row = next((line for line in reversed(page.lines[:at]) if line.id is None), None)
    if at == len(page.lines) or row is None or not row.table or row.header:
        return ""
    _, top, _, bottom = page.lines[at].box
    # Bars with nothing between them stand where a cell's buttons were left out, and no more of its own text follows.
    cells = (cell.replace("\\|", "|").partition("| |")[0].strip() for cell in re.split(r"(?<!\\)\|", row.text))
    return _brief(" · ".join(filter(None, cells))) if row.box[1] <= (top + bottom) / 2 <= row.box[3] else ""


def _heading(page: Observation, at: int) -> str:
    """Returns the headings that a line stands under, or just the one that has a number of the page's address."""
    outline: dict[int, str] = {}
    for line in page.lines[:at]:
        if line.id is None and not line.fleeting and (heading := _HEADING.fullmatch(line.text)):
            level = len(heading[1])
            outline = {outer: text for outer, text in outline.items() if outer < level} | {level: heading[2]}
    numbers = set(re.findall(r"\d+", " ".join(urlsplit(page.url)[2:])))
    numbered = (text for text in (*reversed(outline.values()), page.title) if numbers & set(re.findall(r"\d+", text)))
    return next(numbered, "") or " > ".join([*outline.values()][-2:]) or page.title


def position(element: Locator | None, page: Observation) -> int:
    """Returns the index of the element's line, or the number of lines."""
    lines = page.matches(element) if element else []
    return next((index for index, line in enumerate(page.lines) if lines and line is lines[0]), len(page.lines))


def layer_at(page: Observation, at: int) -> list[Line]:
    """Returns the lines of the dialog that holds this line. A whole page may be one fixed layer, and is no dialog."""
    before = list(takewhile(lambda line: line.front, reversed(page.lines[: at + 1])))
    layer = [*reversed(before), *takewhile(lambda line: line.front, page.lines[at + 1 :])] if before else []
    return layer if len(layer) < len(page.lines) else []


def _brief(text: str) -> str:
    return shorten(_ASIDE.sub("", text), LONGEST_NAME)
