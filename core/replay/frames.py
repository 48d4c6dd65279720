"""Whether a line shows a new value as a recorded line showed the old one: whole, and in the same place."""

import re
from collections.abc import Mapping

from ..pages.observation import Line
from ..text import one_line
from ..values.formats import respell
from ..values.mentions import values_in

_MARKS = re.escape("!\"#'()*,-./:;<>?[]{}|–—·•«»“”„‹›→、，。：；（）【】「」")  # noqa: RUF001
_WORDS = rf"(?:[^{_MARKS}\s]|(?<=\w)[-'.,](?=\w))+"
_RUN = re.compile(rf"{_WORDS}(?: {_WORDS})*")
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_ANY_CELL = r"(?:\\\||[^|])*"


def is_identifier(value: str) -> bool:
    """Returns whether it is one word with a digit, such as 1207 or INV-7."""
    return bool(re.fullmatch(r"\S*\d\S*", value))


def cells_of(line: Line) -> list[str]:
    """Returns the cells of a table's row, or else the line's one text."""
    is_row = line.id is None and line.text.startswith("| ")
    return [cell.strip() for cell in _CELL_BORDER.split(line.text)[1:-1]] if is_row else [line.text]


def frame_of(line: Line, values: Mapping[str, str]) -> str:
    """Returns a pattern for the line with each new value in place of its old one, or "" if it shows no old value.

    In a table, the value has to be in the same column, and the other cells may hold anything.
    """
    cells = cells_of(line)
    if len(cells) == 1:
        return _frame(line.text, values, describes=line.role in ("", "link"))
    whole = {cell.casefold() for cell in cells}
    in_longer = {old: new for old, new in values.items() if old.casefold() not in whole}
    frames = [_frame(cell, values if cell.casefold() in map(str.casefold, values) else in_longer) for cell in cells]
    return r"\|".join(["", *(f" {each} " if each else _ANY_CELL for each in frames), ".*"]) if any(frames) else ""


def _frame(text: str, values: Mapping[str, str], describes: bool = True) -> str:
    """Returns the pattern for one text. `describes` says that it is about a record, and is no command's name."""
    if not (found := values_in(text, values)):
        return ""
    pattern, end, gap = "", 0, ""
    for (start, stop), old in sorted(found.items()):
        gap = text[end:start]
        # "Bug #21 (New): " tells of its record, while "Manager: " and "Duplicate of " say what the value is.
        varies = describes and bool(re.search(r"\d", gap)) and not is_identifier(old)
        pattern += _gap(gap, varies, end > 0, True) + _value(old, text[start:stop], values[old])
        end = stop
    is_label = describes and is_identifier(found[max(found)]) and not re.search(r"\w $", gap)
    if is_label and (lead := re.match(rf" ?[{_MARKS}]+ ?| ", text[end:])):
        return pattern + re.escape(lead[0]) + _ANY_CELL  # As in "#1042 Printer jam", any title may follow an id.
    return pattern + _gap(text[end:], describes, True, False)


def _value(old: str, shown: str, new: str) -> str:
    """Returns a pattern for the new value, which is letter for letter if the page had the old one so."""
    if shown == one_line(old):
        return re.escape(one_line(new))
    return f"(?i:{re.escape(one_line(respell(old, shown, new) or new))})"


def _gap(text: str, varies: bool, after_value: bool, before_value: bool) -> str:
    """Returns a pattern for the text beside a value. Only a mark can tell where a value ends, so marks never vary."""
    pattern, end = "", 0
    for run in _RUN.finditer(text):
        abuts = (after_value and not text[: run.start()].strip()) or (before_value and not text[run.end() :].strip())
        same = r"\d[\d.,]*".join(map(re.escape, re.split(r"\d(?:[\d.,]*\d)?", run[0])))
        pattern += re.escape(text[end : run.start()]) + (_RUN.pattern if varies and not abuts else same)
        end = run.end()
    return pattern + re.escape(text[end:])
