"""A workbook's cell as text: a date in ISO form, and a number with the zeros that its format shows."""

import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from openpyxl.styles.numbers import is_date_format, is_timedelta_format
from openpyxl.utils.datetime import from_excel

from ...core.tables.table import clean_cell

# ECMA-376, 18.8.30: the built-in formats of dates and times in East Asian and Thai locales, which openpyxl lacks.
LOCAL_DATE_FORMATS = {*range(27, 37), *range(50, 59), *range(71, 82)}


def cell_text(cell: Any) -> str:
    match value := _value(cell):
        case None:
            return ""
        case bool():
            return str(value).upper()
        case int() | float():
            return _number(value, cell.number_format or "")
        case datetime():
            return (value + timedelta(seconds=0.5)).isoformat(" ", "seconds").removesuffix(" 00:00:00")
        case date() | time():
            return value.isoformat()
        case timedelta():
            minutes, seconds = divmod(abs(total := round(value.total_seconds())), 60)
            return f"{'-' if total < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        case _:
            return clean_cell(re.sub(r"_x000[9AD]_", lambda found: chr(int(found[0][2:6], 16)), str(value)))


def _value(cell: Any) -> Any:
    if cell.data_type != "n" or cell.value is None:
        return cell.value
    shown = cell.number_format
    if not (is_date_format(shown) or cell.style_array.numFmtId in LOCAL_DATE_FORMATS):
        return cell.value
    is_duration = is_timedelta_format(shown) or (cell.value < 0 and ":" in shown and "y" not in shown.lower())
    try:
        return from_excel(cell.value, cell.parent.parent.epoch, timedelta=is_duration)
    except (OverflowError, ValueError):
        return "#VALUE!"


def _number(value: float, number_format: str) -> str:
    """A format may pad a number, as that of a postal code does. It never rounds one here."""
    pattern = re.sub(r'"[^"]*"|\[[^]]*\]|[\\_*](?![- ])\D|\\', "", number_format.partition(";")[0])
    exact = Decimal(value if isinstance(value, int) else f"{value:.15g}")
    if "%" in pattern:
        return f"{(exact * 100).normalize():f}%"
    text = f"{exact:f}"
    if re.fullmatch(r"0[0 -]*0", pattern) and text.isdecimal() and len(text) <= pattern.count("0"):
        digits = iter(text.zfill(pattern.count("0")))
        return "".join(next(digits) if each == "0" else each for each in pattern)
    places = re.search(r"\.(0+)(?![0E])", pattern)
    return f"{exact:.{len(places[1])}f}" if places and len(text.partition(".")[2]) < len(places[1]) else text
