"""Reading and writing CSV. What is written cannot run as a formula in a spreadsheet, and reads back as it was."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import dropwhile, islice
from pathlib import Path

from ....core.errors import UsageError
from ...files import write_private
from ..table import clean_cell
from .sheet import HEADER_WITHIN, SheetLine, names_all
from .text import MOST_BYTES

SEPARATORS = "\t;|,"  # The rarer a character is in prose, the better its claim.
NO_SEPARATOR = "\x1f"
SAMPLE_CHARACTERS = 200_000
_FORMULA = re.compile(r"'*(?:\s*[-=+@]|[\t\r])")
_HARMLESS = re.compile(r"-+|-[$£€]?[\d.,]+%?")


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Writes UTF-8 with commas. None is an empty cell, and a text such as `=1+1` gets an apostrophe in front."""
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(map(_guarded, columns))
    writer.writerows(map(_guarded, row) for row in rows)
    write_private(path, text.getvalue())


def written_rows(path: Path) -> Iterator[list[str]]:
    """Yields the header and the rows that `write_csv` was given."""
    csv.field_size_limit(max(csv.field_size_limit(), MOST_BYTES))
    with path.open(encoding="utf-8", newline="") as file:
        yield from (list(map(_unguarded, row)) for row in csv.reader(file))


def _guarded(value: object) -> object:
    if not isinstance(value, str):
        return value
    runs = _FORMULA.match(value) and not _HARMLESS.fullmatch(value)
    return ("'" + value if runs else value).replace("\r\n", "\n").replace("\r", "\n")


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def csv_lines(text: str, expected: Collection[str] = ()) -> list[SheetLine]:
    """Returns the lines that are not blank, split at the separator that the text shows."""
    csv.field_size_limit(max(csv.field_size_limit(), MOST_BYTES))
    if declared := re.match(r'"?sep=([^"\n])"?[,;\t]*(?=\n)', text):
        text = text[declared.end() :]
    separator = declared[1] if declared else _separator(text[:SAMPLE_CHARACTERS], expected)
    reader = _reader(text, separator, strict=True)
    lines, start, after_blank = [], 1, False
    try:
        for cells in reader:
            cells = [clean_cell(_unguarded(cell)) for cell in cells]
            if filled := any(cells):
                lines.append(SheetLine(f"line {start}", cells, after_blank))
            start, after_blank = reader.line_num + 1, not filled  # pyright: ignore[reportAttributeAccessIssue]
    except csv.Error as error:
        raise UsageError(f"line {start} is not valid CSV, perhaps for a stray quote: {error}") from None
    return lines


def _reader(text: str, separator: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)


def _separator(text: str, expected: Collection[str]) -> str:
    """Returns the one that sets the expected names apart, or else the one that splits the lines most evenly."""
    scores = {}
    for separator in SEPARATORS:
        rows = list(islice((row for row in _reader(text, separator) if "".join(row).strip()), 4 * HEADER_WITHIN))
        if expected and any(len(row) > 1 and names_all(row, expected) for row in rows[:HEADER_WITHIN]):
            return separator
        widths = list(dropwhile(lambda width: width == 1, map(len, rows)))
        unsplit = widths.count(1)
        if widths and (len(widths) == len(rows) or (len(widths) > 1 and 3 * unsplit <= len(widths))):
            scores[separator] = -unsplit, len(widths), Counter(widths).most_common(1)[0][1]
    one_column = expected and any(names_all([line], expected) for line in text.split("\n")[:HEADER_WITHIN])
    return NO_SEPARATOR if one_column else max(scores, key=scores.__getitem__, default=NO_SEPARATOR)
