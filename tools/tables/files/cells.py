"""A workbook's cell as text: a date in ISO form, and a number with the zeros that its format shows."""

import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from openpyxl.utils.datetime import from_excel

from ..table import clean_cell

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
    """Returns the cell's value. openpyxl misses the local date formats, and takes a negative time for a day in 1899."""
    value, shown, epoch = cell.value, cell.number_format or "", cell.parent.parent.epoch
    is_local = cell.data_type == "n" and value is not None and cell.style_array.numFmtId in LOCAL_DATE_FORMATS
    if isinstance(value, datetime) and value < epoch and ":" in shown and "y" not in shown.lower():
        return value - epoch
    try:
        return from_excel(value, epoch) if is_local else value
    except (OverflowError, ValueError):
        return "#VALUE!"


def _number(value: float, number_format: str) -> str:
    """Returns the number, padded as its format says, as that of a postal code does, and never rounded."""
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
