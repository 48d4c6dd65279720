"""What a column of text is in SQL: numbers, ISO dates, ids or text. No value is changed without a note."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import Literal, NamedTuple

from pydantic import BaseModel

from ...core.text import quoted
from ...core.values.amounts import Amount, is_currency, parse_amount, proven_mark
from ...core.values.dates import iso_readings
from .table import Table, is_missing, row_count, unused_name

Value = str | int | float | None
Kind = Literal["text", "id", "integer", "decimal", "date", "mixed"]
SAMPLE = 200
MOST_CHOICES, LONGEST_CHOICE = 8, 24
# The share of a column's cells that have to be values. Prices come with "Free" and "On request" among them.
MOST, MOST_WITH_CURRENCY = 0.75, 0.5
_ID_NAME = re.compile(
    r"(?:^|_)(?:id|sku|(?:zip|post|bar)?code|zip|plz|(?:tele)?phone|tel|mobile|fax|upc|ean|isbn|gtin|iban|ref|reference"
    r"|version|serial|number|no|nr)(?:_\d+)?$"
)
_ID = re.compile(r"0\d+(?:[ /-]\d+)*|\d{16,}|\+\d[\d ]{7,}")


class Column(BaseModel):
    name: str
    kind: Kind = "text"
    note: str = ""


class TypedColumn(NamedTuple):
    column: Column
    values: Sequence[Value]
    lossy: bool = False  # some cell says more than its value


def typed_columns(table: Table) -> list[TypedColumn]:
    """Returns each column's values. One whose values lose something is followed by `NAME_text`, as it was written."""
    columns = [[row[at] for row in table.rows] for at in range(len(table.columns))]
    samples = (cell for cells in columns for cell in cells[:SAMPLE])
    priced = (amount for amount in map(parse_amount, samples) if amount and is_currency(amount.unit))
    mark, typed = proven_mark(priced) or table.decimal_mark, []
    for name, cells in zip(table.columns, columns, strict=True):
        counts = Counter({cell: count for cell, count in Counter(cells).items() if not is_missing(cell)})
        found = _dates(name, cells, counts) or _ids(name, cells, counts) or _numbers(name, cells, counts, mark)
        typed.append(found or _texts(name, cells))
        if found and found.lossy:
            written = Column(name=unused_name(f"{name}_text", table.columns), note="as written")
            typed.append(TypedColumn(written, cells))
    return typed


def selected_column(name: str, values: Sequence[Value]) -> TypedColumn:
    """Returns a column of a query's result, whose values stay as they are."""
    kinds = {type(value) for value in values if value is not None}
    if kinds <= {str}:
        digits = kinds and all(value is None or str(value).isdecimal() for value in values)
        return TypedColumn(Column(name=name, kind="id" if digits else "text"), values)
    kind = "mixed" if str in kinds else "decimal" if float in kinds else "integer"
    return TypedColumn(Column(name=name, kind=kind), values)


def as_text(value: Value) -> str:
    """Returns a value as a cell, without the noise that binary fractions leave in the last digits."""
    return "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)


def _texts(name: str, cells: list[str], note: str = "") -> TypedColumn:
    choices = sorted(set(cells) - {""})
    few = 0 < len(choices) <= min(MOST_CHOICES, len(cells) / 3) and max(map(len, choices)) <= LONGEST_CHOICE
    note = note or (" or ".join(map(quoted, choices)) if few and name != "_url" else "")
    return TypedColumn(Column(name=name, note=note), cells)


def _ids(name: str, cells: list[str], counts: Counter[str]) -> TypedColumn | None:
    named = _ID_NAME.search(name) and all(re.fullmatch(r"[\d. +-]+", cell) for cell in counts)
    if not (counts and (named or any(map(_ID.fullmatch, counts)))):
        return None
    # A program that holds ids as floats writes them so.
    if "version" not in name and all(re.fullmatch(r"\d+\.0", cell) for cell in counts):
        cells = [cell.removesuffix(".0") for cell in cells]
    return TypedColumn(Column(name=name, kind="id"), cells)


def _dates(name: str, cells: list[str], counts: Counter[str]) -> TypedColumn | None:
    if not any(map(iso_readings, islice(counts, 20))):
        return None
    readings = {cell: found for cell in counts if (found := iso_readings(cell))}
    if sum(counts[cell] for cell in readings) < MOST * counts.total():
        return None
    if (dates := _settled(readings)) is None:
        return _texts(name, cells, "dates, left as text since nothing shows which is the day and which the month")
    note = _unread([cell for cell in counts if cell not in dates], counts)
    timed = "with a time" if any(" " in date for date in dates.values()) else ""
    column = Column(name=name, kind="date", note="; ".join(filter(None, [timed, note])))
    return TypedColumn(column, [dates.get(cell) for cell in cells], bool(note))


def _settled(readings: dict[str, dict[str, str]]) -> dict[str, str] | None:
    """Returns each cell's date, unless some cell may be two days and the others do not show which."""
    unclear = {cell: found for cell, found in readings.items() if len({*found.values()}) > 1}
    rivals = {convention for found in unclear.values() for convention in found}
    fitting = rivals.intersection(*(found for found in readings.values() if not rivals.isdisjoint(found)))
    if fitting == {"dmy", "mdy"} and all(re.search(r"\d\.\d+\.\d", cell) for cell in unclear):
        fitting = {"dmy"}  # No locale writes month.day.year.
    chosen = {cell: {found[convention] for convention in fitting} for cell, found in unclear.items()}
    if any(len(dates) != 1 for dates in chosen.values()):
        return None
    return {cell: min(chosen.get(cell) or found.values()) for cell, found in readings.items()}


def _numbers(name: str, cells: list[str], counts: Counter[str], table_mark: str) -> TypedColumn | None:
    if not any(map(parse_amount, islice(counts, SAMPLE))):
        return None
    amounts = {cell: amount for cell in counts if (amount := parse_amount(cell))}
    mark = proven_mark(amounts.values()) or table_mark or "."
    is_proven = len({amount.mark for amount in amounts.values()} - {""}) == 1
    doubtful = [cell for cell, amount in amounts.items() if amount.doubtful]
    amounts |= {cell: amount for cell in doubtful if (amount := parse_amount(cell, mark))}
    units = list(dict.fromkeys(amount.unit for amount in amounts.values() if amount.unit))
    money = bool(units) and all(map(is_currency, units))
    one_unit = len({unit.removesuffix("s") if len(unit) > 2 else unit for unit in units}) <= 1
    if sum(counts[cell] for cell in amounts) < (MOST_WITH_CURRENCY if money else MOST) * counts.total():
        return None
    unread = [cell for cell in counts if cell not in amounts]
    if partly := next((cell for cell in unread if any(map(str.isnumeric, cell))), None):
        return _texts(name, cells, f"left as text, since {quoted(partly, 30)} is not just a number")
    if units and not money and (not one_unit or any(amount.value and not amount.unit for amount in amounts.values())):
        return _texts(name, cells, "left as text, since its cells do not all have the same unit")
    losses = [
        "" if one_unit else f"MIXED currencies: {' '.join(units[:MOST_CHOICES])}",
        f"{quoted(doubtful[0])} was taken for {amounts[doubtful[0]].value}" if doubtful and not is_proven else "",
        _unread(unread, counts),
    ]
    note = "; ".join(filter(None, [f"in {units[0]}" if units and one_unit else "", *losses]))
    whole = all(_is_whole(amount) for amount in amounts.values())
    numbers = {cell: int(amount.value) if whole else float(amount.value) for cell, amount in amounts.items()}
    column = Column(name=name, kind="integer" if whole else "decimal", note=note)
    return TypedColumn(column, [numbers.get(cell) for cell in cells], any(losses))


def _is_whole(amount: Amount) -> bool:
    """Returns whether it is an integer.

    Money never is, since SQL drops the rest when it divides one integer by another.
    """
    return amount.value.as_tuple().exponent == 0 and not is_currency(amount.unit)


def _unread(cells: list[str], counts: Counter[str]) -> str:
    rows = row_count(sum(counts[cell] for cell in cells))
    return f"NULL in {rows} with a text such as {quoted(cells[0], 30)}" if cells else ""
