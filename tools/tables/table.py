"""A table of text, and the names of its columns."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

MOST_ROWS = 1_000_000
MOST_CHARACTERS = 100_000_000
MOST_COLUMNS = 900
LONGEST_NAME = 60
SYMBOL_NAMES = {"#": "number", "№": "number", "%": "percent"}
_CONTROL = re.compile("\x1b\\[[\\d;]*m|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b\ufeff\ud800-\udfff]")
_MISSING = re.compile(r"|[-\u2013\u2014?]+|n/?a|n\.a\.|nan|null|none", re.IGNORECASE)
_ERROR = re.compile(r"#(?:N/[AD]|NV|[¡¿]?[^\W\d][\w/]+[!?])")  # Spreadsheets translate these.
_FIXED_SPACE = re.compile("[\xa0\u2007\u202f]")


@dataclass
class Table:
    """A table in which each row has a text for each column."""

    columns: list[str]
    rows: list[list[str]]
    notes: list[str] = field(default_factory=list)  # what was left out, and why
    decimal_mark: str = ""  # that of its source's language, where that is known
    doubt: str = ""  # why a figure from it may be wrong, as it is if a row is a total. It reaches the run's result.


def clean_cell(text: str) -> str:
    """Returns the text without padding and control characters, and with one spelling for accents and line ends."""
    if text.isascii() and text.isprintable():
        return text.strip()
    text = _FIXED_SPACE.sub(" ", _CONTROL.sub("", re.sub(r"\r\n?", "\n", text)))
    return unicodedata.normalize("NFC", text).strip()


def is_missing(text: str) -> bool:
    """Returns whether a cell stands for no value, as a dash or `n/a` does."""
    return is_error(text) or (len(text) < 10 and bool(_MISSING.fullmatch(text)))


def is_error(text: str) -> bool:
    """Returns whether a cell is a spreadsheet's error, such as `#N/A` or `#DIV/0!`."""
    return text.startswith("#") and text.isupper() and bool(_ERROR.fullmatch(text))


def row_count(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"


def snake_case(text: str) -> str:
    """Returns `unit_price` for `Unit price ($)` and for `unitPrice`."""
    parted = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", "_", unicodedata.normalize("NFC", text)).lower()
    # Not `\w`, which leaves out the vowel signs of Indic scripts.
    letters = "".join(each if unicodedata.category(each)[0] in "LMN" else " " for each in parted)
    return "_".join(letters.split())[:LONGEST_NAME].rstrip("_") or SYMBOL_NAMES.get(text.strip(), "")


def unused_name(name: str, taken: Iterable[str]) -> str:
    """Returns the name, or `name_2`, `name_3` and so on if it is taken."""
    taken, number, free = set(taken), 1, name
    while free in taken:
        number += 1
        free = f"{name}_{number}"
    return free


def column_names(headers: Sequence[str]) -> list[str]:
    """Returns a distinct name in lower snake case for each header. An empty one is named by its position."""
    wanted = [snake_case(header) or f"column_{number}" for number, header in enumerate(headers, 1)]
    names: list[str] = []
    for name in wanted:
        names.append(unused_name(name, [*wanted, *names]) if name in names else name)
    return names
